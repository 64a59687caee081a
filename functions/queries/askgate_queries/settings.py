"""The function's environment variables."""

from askgate.settings import BaseUrl, Settings


class QueriesSettings(Settings):
    queries_oidc_issuer: BaseUrl
    stack9_url: BaseUrl | None = None
    connector_values_arn: str
