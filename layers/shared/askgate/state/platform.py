"""The stack's own resources, as one container sees them."""

from askgate.masking import Masker
from askgate.settings import Settings
from askgate.state.bucket import Bucket
from askgate.state.crypto import Sealer
from askgate.state.store import Table


class Platform:
    """The stack's own services, as one container uses them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = Table(settings.cache_table)
        self.sign_ins = Table(settings.sign_in_table)
        self.sealer = Sealer(settings.encryption_secret_arn)
        self.bucket = Bucket(settings.private_bucket, self.cache, self.sealer)
        self.masker = Masker(settings.redact_patterns, settings.redact_skip)
