"""The Web API's errors."""


class ApiError(Exception):
    """Answered as {"error": {"code": ..., "message": ...}}."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def bad_request(message: str, code: str = "0x80040203") -> ApiError:
    return ApiError(400, code, message)


def not_found(message: str) -> ApiError:
    return ApiError(404, "0x80040217", message)


def no_segment(segment: str) -> ApiError:
    return ApiError(404, "0x80060888", f"Resource not found for the segment '{segment}'.")


def no_property(name: str, type_name: str) -> ApiError:
    return bad_request(
        f"Could not find a property named '{name}' on type 'Microsoft.Dynamics.CRM.{type_name}'.",
        "0x80060888",
    )
