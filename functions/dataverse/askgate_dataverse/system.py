"""What the function keeps between calls. It holds no data, so none can pass between users."""

from askgate.context import Context
from askgate.upstream import Upstream
from askgate_dataverse.servers import SERVERS
from askgate_dataverse.settings import DataverseSettings


class Dataverse:
    def __init__(self, settings: DataverseSettings) -> None:
        self.settings = settings
        self.server = SERVERS[settings.dataverse_server]
        self.upstream = Upstream("Dataverse")


Call = Context[Dataverse]
