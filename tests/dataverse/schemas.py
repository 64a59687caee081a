"""Schema documents, and ways to apply them."""

import json

EVERYTHING = """\
publisher: acme
solution: AcmeCore
choices:
  - name: acme_priority
    label: Priority
    options: [{value: 1, label: Low}, {value: 2, label: No}]
tables:
  - name: acme_visit
    schemaName: acme_Visit
    label: Visit
    pluralLabel: Visits
    description: "One call, on site: <a> & 'b'"
    hasNotes: true
    primaryName: {name: acme_title, schemaName: acme_Title, maxLength: 120}
    manyToMany: [{name: acme_visit_contact, with: contact}]
    columns:
      - {name: acme_gross, type: decimal, formula: "=acme_net * 2"}
      - {name: acme_net, type: decimal, formula: acme_hours * 80}
      - {name: acme_site, type: lookup, target: account, label: Site}
      - {name: acme_call, type: lookup, target: acme_call}
      - {name: acme_payer, type: customer}
      - {name: acme_code, type: string, autoNumberFormat: "V-{SEQNUM:4}"}
      - {name: acme_report, type: memo, maxLength: 500}
      - {name: acme_guests, type: int}
      - {name: acme_hours, type: decimal, precision: 0}
      - {name: acme_cost, type: money}
      - {name: acme_due_date, type: datetime}
      - {name: acme_billable, type: bool}
      - {name: acme_priority, type: choice, choice: acme_priority}
      - {name: acme_topics, type: choices, options: [{value: 010, label: Sales}]}
      - {name: acme_minutes, type: file, maxSizeInKB: 1024}
      - {name: acme_map, type: image, canStoreFullImage: true}
      - {name: acme_photo, type: image, primary: true}
      - name: acme_spent
        type: money
        rollup: |
          <Activity>
            <Sum/>
          </Activity>
  - {name: acme_call, label: Call, isActivity: true, primaryName: {name: subject}}
  - name: acme_reading
    label: Reading
    ownership: organization
    tableType: Elastic
    primaryName: {name: acme_name}
"""


def project(*columns, choices=(), **keys):
    """A document about the table that the sandbox starts with. JSON is YAML too."""
    table = {"name": "acme_project", "label": "Project", "primaryName": {"name": "acme_name"}}
    tables = [{**table, "columns": columns, **keys}]
    return json.dumps({"publisher": "acme", "choices": choices, "tables": tables})


def options(**labels):
    return [{"value": value, "label": label} for label, value in labels.items()]


def plan(dataverse, document):
    return dataverse.admin.call("apply_schema", yaml=document)


def apply(dataverse, document):
    return dataverse.admin.call("apply_schema", yaml=document, dryRun=False)


def refused(dataverse, document):
    return dataverse.admin.refusal("apply_schema", yaml=document, dryRun=False)


def labels(label):
    return {one["LanguageCode"]: one["Label"] for one in label["LocalizedLabels"]}
