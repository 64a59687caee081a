"""The least that a traced tool on the SDK can do: one GetItem, and one page passed on unread."""

import os

import botocore.session
import httpx
import mcp_types as types
from aws_lambda_powertools import Tracer
from mangum import Mangum
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

tracer = Tracer(service="baseline", patch_modules=["botocore", "httpx"])
dynamodb = botocore.session.get_session().create_client("dynamodb")
client = httpx.AsyncClient()


async def relay(request, params):
    url, token = params.arguments["url"], params.arguments["token"]
    with tracer.provider.in_subsegment("relay"):
        dynamodb.get_item(TableName=os.environ["CACHE_TABLE"], Key={"key": {"S": token}})
        page = await client.get(url, headers={"Authorization": f"Bearer {token}"})
    return types.CallToolResult(content=[types.TextContent(text=page.text)])


server = Server("baseline", on_call_tool=relay, get_tool_input_schema=lambda name: None)


async def app(scope, receive, send):
    manager = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


handler = Mangum(app, lifespan="off")
