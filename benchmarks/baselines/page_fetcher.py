"""Fetches pages and decodes them with exact decimals. It keeps nothing but a count."""

from decimal import Decimal

import httpx
import msgspec

client = httpx.Client(timeout=30)
decoder = msgspec.json.Decoder(float_hook=Decimal)


def handler(event, context):
    headers = {"Authorization": f"Bearer {event['token']}"}
    pages = (client.get(url, headers=headers).content for url in event["urls"])
    return sum(len(decoder.decode(page)["value"]) for page in pages)
