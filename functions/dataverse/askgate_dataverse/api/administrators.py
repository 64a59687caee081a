"""Whether the caller holds the System Administrator role."""

from askgate.codes import Code
from askgate.errors import Refusal
from askgate_dataverse.api.faults import PRIVILEGE_MISSING, ServerRefusal, unexpected_reply
from askgate_dataverse.api.metadata import guid_in
from askgate_dataverse.api.web_api import WebApi, rows_in

# The role's name can be translated or borrowed. Its template cannot.
_ROLES = (
    '<fetch top="1"><entity name="role"><attribute name="roleid"/><filter><condition '
    'attribute="roletemplateid" operator="eq" value="627090ff-40a3-4053-8790-584edc5be201"/>'
    "</filter>{held}</entity></fetch>"
)
_BY_USER = '<filter><condition attribute="systemuserid" operator="eq" value="{user}"/></filter>'
_DIRECTLY = (
    f'<link-entity name="systemuserroles" from="roleid" to="roleid">{_BY_USER}</link-entity>'
)
_THROUGH_A_TEAM = (
    '<link-entity name="teamroles" from="roleid" to="roleid">'
    f'<link-entity name="teammembership" from="teamid" to="teamid">{_BY_USER}</link-entity>'
    "</link-entity>"
)


async def require_administrator(api: WebApi) -> None:
    """Asked anew each time, so that a role that was taken away counts at once."""
    if not (user := guid_in(str((await api.get("WhoAmI")).get("UserId")))):
        raise unexpected_reply("the user's id")
    for held in (_DIRECTLY, _THROUGH_A_TEAM):
        query = {"fetchXml": _ROLES.format(held=held.format(user=user))}
        try:
            if rows_in(await api.get("roles", query)):
                return
        except ServerRefusal as refusal:
            if refusal.status != 403:
                raise
    raise Refusal(
        Code.PRIVILEGE_MISSING,
        "This needs the System Administrator role, which the signed-in user does not hold.",
        "Tell the user that an administrator must do this.",
        serverCode=PRIVILEGE_MISSING,
    )
