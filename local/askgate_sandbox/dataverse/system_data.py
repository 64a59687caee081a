"""The tables that come with an environment, and its users."""

from askgate_sandbox.dataverse.definitions import column, guid, lookup
from askgate_sandbox.dataverse.organization import Organization, User

_ADMINISTRATOR_TEMPLATE = "627090ff-40a3-4053-8790-584edc5be201"
_DEFAULT_PUBLISHER = "d21aab71-79e7-11dd-8874-00188b01e34f"
_KNOWLEDGE = ("DVTableSearch", "DVTableSearchEntity", "CopilotSynonyms", "CopilotGlossaryTerm")
_JOB_STATUSES = {0: "Waiting For Resources", 10: "Waiting", 20: "In Progress"}
_JOB_STATUSES |= {21: "Pausing", 22: "Canceling", 30: "Succeeded", 31: "Failed", 32: "Canceled"}


def add_system_data(org: Organization) -> None:
    org.add_table("Organization", column("LanguageCode", "Integer"))
    org.add_table("SystemUser", primary_name="FullName")
    org.insert("organization", organizationid=guid("organization"), name="Acme", languagecode=1033)
    _add_security(org)
    _add_solutions(org)
    _add_diagnostics(org)
    _add_custom_apis(org)
    _add_knowledge(org)


def _add_security(org: Organization) -> None:
    org.add_table("Team")
    org.add_table("Role", lookup("RoleTemplateId", "role"))
    for name, ends in {
        "SystemUserRoles": ("SystemUserId", "RoleId"),
        "TeamRoles": ("TeamId", "RoleId"),
        "TeamMembership": ("TeamId", "SystemUserId"),
    }.items():
        org.add_table(name, *(column(end, "Uniqueidentifier") for end in ends), IsIntersect=True)

    reads = ("Account", "Contact", "acme_Project", "Role", "Organization", "SystemUser")
    sales = {f"prvRead{table}" for table in (*reads, *_KNOWLEDGE)}
    sales |= {f"prv{verb}{table}" for verb in ("Create", "Write") for table in reads[:3]}
    org.users = {
        "ana": User(guid("ana"), "Ana Ruiz", is_administrator=True),
        "tess": User(guid("tess"), "Tess Okafor", is_administrator=True),
        "ben": User(guid("ben"), "Ben Carter", sales),
        "guest": User(guid("guest"), "Guest"),
        "dora": User(guid("dora"), "Dora Lind", is_disabled=True),
    }
    for user in org.users.values():
        org.insert("systemuser", systemuserid=user.id, fullname=user.name)

    # A role's name proves nothing: the real one is translated, and Ben's only borrows the name.
    real = org.insert("role", name="Systeembeheerder", roletemplateid=_ADMINISTRATOR_TEMPLATE)
    namesake = org.insert("role", name="System Administrator")
    team = org.insert("team", name="Platform")
    org.insert("systemuserroles", systemuserid=guid("ana"), roleid=real.id)
    org.insert("systemuserroles", systemuserid=guid("ben"), roleid=namesake.id)
    org.insert("teamroles", teamid=team.id, roleid=real.id)
    org.insert("teammembership", teamid=team.id, systemuserid=guid("tess"))


def _add_solutions(org: Organization) -> None:
    org.add_table(
        "Publisher",
        *map(column, ("UniqueName", "CustomizationPrefix")),
        column("CustomizationOptionValuePrefix", "Integer"),
        primary_name="FriendlyName",
    )
    org.add_table(
        "Solution",
        *map(column, ("UniqueName", "Version", "Description")),
        column("IsManaged", "Boolean"),
        column("InstalledOn", "DateTime"),
        lookup("PublisherId", "publisher"),
        primary_name="FriendlyName",
    )
    default = org.insert(
        "publisher", publisherid=_DEFAULT_PUBLISHER, uniquename="default", customizationprefix="new"
    )
    acme = org.insert("publisher", uniquename="acme", customizationprefix="acme")
    for name, title, publisher, managed in (
        ("Default", "Default Solution", default, False),
        ("AcmeCore", "Acme Core", acme, False),
        ("FieldKit", "Field Kit", acme, True),
        ("FieldKit_Upgrade", "Field Kit", acme, True),
    ):
        details = {"version": "1.2.0.0", "installedon": org.now(), "publisherid": publisher}
        org.insert("solution", uniquename=name, friendlyname=title, ismanaged=managed, **details)


def _add_diagnostics(org: Organization) -> None:
    org.add_table(
        "Audit",
        lookup("ObjectId", "account", "contact", "acme_project"),
        lookup("UserId", "systemuser"),
        column("Action", "Picklist", options={1: "Create", 2: "Update", 3: "Delete"}),
        column("ChangeData", "Memo"),
        primary_name="ObjectTypeCode",
        SchemaName="AuditSummary",
    )
    org.add_table(
        "PluginTraceLog",
        *map(column, ("TypeName", "PrimaryEntity", "SecureConfiguration")),
        *(column(name, "Memo") for name in ("MessageBlock", "ExceptionDetails")),
        primary_name="MessageName",
    )
    jobs = org.add_table(
        "AsyncOperation",
        column("StatusCode", "Status", options=_JOB_STATUSES),
        column("StateCode", "State", options={0: "Ready", 2: "Locked", 3: "Completed"}),
        *(column(name, "Memo") for name in ("Message", "FriendlyMessage", "Data")),
        *(column(name, "Integer") for name in ("OperationType", "ErrorCode", "RetryCount")),
        *(column(name, "DateTime") for name in ("StartedOn", "CompletedOn", "PostponeUntil")),
        *map(column, ("MessageName", "PrimaryEntityType", "CorrelationId")),
    )
    jobs.add(column("Depth", "Integer"), lookup("OwningExtensionId", "plugintype"))
    if org.is_xrmverse:
        jobs.add(column("RegardingObjectId", "Uniqueidentifier"))
    else:
        jobs.add(lookup("RegardingObjectId", "account", "contact"))


def _add_custom_apis(org: Organization) -> None:
    org.add_table("PluginType", column("TypeName"))
    org.add_table(
        "CustomAPI",
        *map(column, ("UniqueName", "DisplayName", "Description", "BoundEntityLogicalName")),
        column("BindingType", "Picklist", options={0: "Global", 1: "Entity", 2: "Collection"}),
        *(column(name, "Boolean") for name in ("IsFunction", "IsPrivate")),
        lookup("PluginTypeId", "plugintype"),
    )
    members = [column("UniqueName"), column("LogicalEntityName"), column("Type", "Integer")]
    members.append(lookup("CustomAPIId", "customapi"))
    org.add_table("CustomAPIRequestParameter", *members, column("IsOptional", "Boolean"))
    org.add_table(
        "CustomAPIResponseProperty", *members, EntitySetName="customapiresponseproperties"
    )


def _add_knowledge(org: Organization) -> None:
    org.add_table("DVTableSearch")
    org.add_table(
        "DVTableSearchEntity",
        column("EntityLogicalName"),
        lookup("DVTableSearch", "dvtablesearch"),
        EntitySetName="dvtablesearchentities",
    )
    org.add_table(
        "CopilotSynonyms",
        *map(column, ("ColumnLogicalName", "Synonyms")),
        lookup("SkillEntity", "dvtablesearchentity"),
        EntitySetName="copilotsynonyms",
    )
    org.add_table(
        "CopilotGlossaryTerm",
        *map(column, ("Term", "Description")),
        lookup("Skill", "dvtablesearch"),
    )
