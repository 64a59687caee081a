"""Print the plain CloudFormation that SAM makes of a template, for cfn-lint.

`sam validate` misses circular dependencies among the resources that SAM generates.
"""

import json
import sys
from pathlib import Path

from boto3 import Session
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

template = yaml_parse(Path(sys.argv[1]).read_text(encoding="utf-8"))
for resource in template["Resources"].values():
    properties = resource.get("Properties", {})
    for location in {"CodeUri", "ContentUri"} & properties.keys():
        properties[location] = "s3://bucket/as-uploaded-by-sam-deploy"
translator = Translator({}, Parser(), boto_session=Session(region_name="us-east-1"))
json.dump(translator.translate(template, {}), sys.stdout, indent=1)
