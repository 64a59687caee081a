"""One traced tool on the SDK's MCPServer, with one GetItem."""

import os

import boto3
from aws_lambda_powertools import Tracer
from mangum import Mangum
from mcp.server import MCPServer

tracer = Tracer(service="baseline", patch_modules=["botocore"])
table = boto3.resource("dynamodb").Table(os.environ["CACHE_TABLE"])
server = MCPServer("baseline")


@server.tool()
async def look_up(key: str) -> str:
    return "present" if "Item" in table.get_item(Key={"key": key}) else "absent"


def handler(event, context):
    # The app's session manager runs only once. `host` binds nothing: it turns off the Host check.
    app = server.streamable_http_app(stateless_http=True, json_response=True, host="0.0.0.0")
    return Mangum(app)(event, context)
