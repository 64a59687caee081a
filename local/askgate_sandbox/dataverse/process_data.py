"""The tables that processes are kept in or work on, and who may use them."""

from askgate_sandbox.dataverse.definitions import Json, column, guid, lookup
from askgate_sandbox.dataverse.organization import Organization, User

_PARTIES = ["account", "contact", "systemuser"]
_ACTIVITY_INFO = """<SandboxCustomActivityInfo>
<Inputs>
  <CustomActivityParameterInfo>
    <Name>Postal code</Name><DependencyPropertyName>PostalCode</DependencyPropertyName>
    <TypeName>System.String, mscorlib, Version=4.0.0.0</TypeName><Required>true</Required>
  </CustomActivityParameterInfo>
</Inputs>
<Outputs>
  <CustomActivityParameterInfo>
    <Name>Region</Name><DependencyPropertyName>Region</DependencyPropertyName>
    <TypeName>System.String, mscorlib, Version=4.0.0.0</TypeName><Required>false</Required>
  </CustomActivityParameterInfo>
  <CustomActivityParameterInfo>
    <Name>Seller</Name><DependencyPropertyName>Seller</DependencyPropertyName>
    <TypeName>Microsoft.Xrm.Sdk.EntityReference, Microsoft.Xrm.Sdk, Version=9.0.0.0</TypeName>
    <Required>false</Required><EntityNames><string>systemuser</string></EntityNames>
  </CustomActivityParameterInfo>
</Outputs>
<AssemblyQualifiedName>Acme.Steps.FindRegion, Acme.Steps, Version=1.0.0.0, Culture=neutral, \
PublicKeyToken=0123456789abcdef</AssemblyQualifiedName>
</SandboxCustomActivityInfo>"""


def add_process_data(org: Organization) -> None:
    switches = ["TriggerOnCreate", "TriggerOnDelete", "OnDemand", "Subprocess", "IsTransacted"]
    switches += ["AsyncAutoDelete", "SyncWorkflowLogOnFailure"]
    numbers = ("Type", "Category", "Mode", "Scope", "RunAs", "Rank", "ProcessTriggerScope")
    org.add_table(
        "Workflow",
        *map(column, ("PrimaryEntity", "UniqueName", "IntroducedVersion")),
        *(column(name, "Memo") for name in ("Description", "Xaml", "TriggerOnUpdateAttributeList")),
        *(column(name, "Boolean") for name in switches),
        *(column(name, "Integer") for name in numbers),
        *(column(f"{event}Stage", "Integer") for event in ("Create", "Update", "Delete")),
        column("StateCode", "State", options={0: "Draft", 1: "Activated"}),
        column("StatusCode", "Status", options={1: "Draft", 2: "Activated"}),
        lookup("OwnerId", "systemuser", "team"),
        lookup("ParentWorkflowId", "workflow"),
        lookup("SdkMessageId", "sdkmessage"),
    ).columns["xaml"]["MaxLength"] = 2**30
    org.add_table(
        "SolutionComponent",
        column("ObjectId", "Uniqueidentifier"),
        column("ComponentType", "Integer"),
        lookup("SolutionId", "solution"),
    )
    org.add_table("SdkMessage")
    for name in (
        "AddToQueue",
        *(api["uniquename"] for api in org.tables["customapi"].rows.values()),
    ):
        org.insert("sdkmessage", sdkmessageid=guid(name), name=name)
    org.tables["plugintype"].add(column("CustomWorkflowActivityInfo", "Memo"))
    org.insert(
        "plugintype", typename="Acme.Steps.FindRegion", customworkflowactivityinfo=_ACTIVITY_INFO
    )
    _add_activity(org, "Task", column("PercentComplete", "Integer"))
    _add_activity(
        org, "Email", *(column(end, "PartyList", Targets=_PARTIES) for end in ("From", "To"))
    )
    _add_author(org)


def _add_activity(org: Organization, schema_name: str, *columns: Json) -> None:
    statuses = column("StatusCode", "Status", options={2: "Open", 5: "Completed", 6: "Canceled"})
    for state, option in enumerate(statuses["OptionSet"]["Options"]):
        option["State"] = state
    org.add_table(
        schema_name,
        column("Subject", IsPrimaryName=True, MaxLength=200),
        column("Description", "Memo"),
        column("ScheduledEnd", "DateTime", "Due Date"),
        column("PriorityCode", "Picklist", "Priority", options={0: "Low", 1: "Normal", 2: "High"}),
        column("StateCode", "State", options={0: "Open", 1: "Completed", 2: "Canceled"}),
        statuses,
        lookup("RegardingObjectId", "account", "contact", "acme_project"),
        column("OwnerId", "Owner", Targets=["systemuser", "team"]),
        *columns,
        primary_name="Subject",
        PrimaryIdAttribute="activityid",
        IsActivity=True,
    )


def _add_author(org: Organization) -> None:
    """Writes background workflows, and may not activate any other kind."""
    reads = ("Workflow", "Organization", "Solution", "SolutionComponent", "Publisher", "SdkMessage")
    privileges = {f"prvRead{table}" for table in (*reads, "Account", "Contact")}
    privileges |= {f"prv{verb}Workflow" for verb in ("Create", "Write", "Delete")}
    org.users["pia"] = author = User(guid("pia"), "Pia Novak", privileges)
    org.insert("systemuser", systemuserid=author.id, fullname=author.name)
