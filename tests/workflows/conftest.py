from tests.dataverse.conftest import dataverse, server

__all__ = ["dataverse", "server"]
