"""One tool on fastmcp: one GetItem, one log line and one metric. It is not traced."""

import os

import botocore.session
from aws_lambda_powertools import Logger, Metrics
from fastmcp import FastMCP
from mangum import Mangum

logger, metrics = Logger(service="baseline"), Metrics(namespace="baseline")
dynamodb = botocore.session.get_session().create_client("dynamodb")
server = FastMCP("baseline")


@server.tool
async def look_up(key: str) -> str:
    reply = dynamodb.get_item(TableName=os.environ["CACHE_TABLE"], Key={"key": {"S": key}})
    logger.info("call")
    metrics.add_metric("Calls", "Count", 1)
    return "present" if "Item" in reply else "absent"


handler = metrics.log_metrics(Mangum(server.http_app(stateless_http=True, json_response=True)))
