"""The ways in which the OData endpoint turns a request down."""

from starlette.responses import HTMLResponse, JSONResponse, Response


class Rejection(Exception):
    """Acumatica reports a caller's mistake as HTTP 500, as it does its own."""

    def __init__(self, message: str, status: int = 500) -> None:
        super().__init__(message)
        self.status = status

    def response(self) -> Response:
        if self.status != 500:
            return JSONResponse({"error": {"code": "", "message": str(self)}}, self.status)
        body = {
            "message": "An error has occurred.",
            "exceptionMessage": str(self),
            "exceptionType": "Microsoft.OData.ODataException",
            "stackTrace": "   at Microsoft.OData.UriParser.ODataQueryOptionParser.Parse()",
        }
        return JSONResponse(body, 500)


class NotFound(Rejection):
    def __init__(self) -> None:
        super().__init__("No HTTP resource was found that matches the request URI.", 404)


class UnknownProperty(Rejection):
    def __init__(self, name: str, type_name: str) -> None:
        super().__init__(f"Could not find a property named '{name}' on type '{type_name}'.")


class SilentFailure(Rejection):
    """The query fails after the status line has gone out, which leaves a 200 with no body."""

    def response(self) -> Response:
        return Response(media_type="application/json")


class DangerousPath(Rejection):
    def response(self) -> Response:
        title = f"A potentially dangerous Request.Path value was detected from the client ({self})."
        page = f"<html><head><title>{title}</title></head><body><h2>{title}</h2></body></html>"
        return HTMLResponse(f"<!DOCTYPE html>{page}", 400)
