AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: askgate - safe, exact answers for AI agents from business systems

Parameters:
  # ---- Acumatica ---------------------------------------------------------------------------------

  AcumaticaUrl:
    Type: String
    Default: ""
    AllowedPattern: "^$|^https://[^\\s?#]+$"
    ConstraintDescription: must be empty or an https:// URL
    Description: The Acumatica instance, such as https://erp.example.com/Prod. Empty turns the family off.
  AcumaticaTenant:
    Type: String
    Default: ""
    Description: The tenant's login name.
  AcumaticaAuth:
    Type: String
    Default: oauth
    AllowedValues: [oauth, bearer]
    Description: oauth signs users in through askgate. bearer takes Acumatica's own access tokens.
  AcumaticaClientId:
    Type: String
    Default: ""
    Description: The client ID from Connected Applications (SM303010). It can be added by a later deploy.
  AcumaticaGate:
    Type: String
    Default: auto
    AllowedValues: [auto, required]
    Description: required (recommended) refuses every inquiry until some are tagged Exposed to MCP.
  AcumaticaCanaryGi:
    Type: String
    Default: MCPAccess
    Description: The inquiry that a user must be able to read in order to connect.
  AcumaticaMaxRecords:
    Type: Number
    Default: 1000
    MinValue: 1
    Description: The most rows that one call returns.
  AcumaticaMaxPerMinute:
    Type: Number
    Default: 40
    MinValue: 1
    Description: The most requests to Acumatica for one user in one minute.
  AcumaticaGiParameters:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether inquiries with parameters may be run.
  AcumaticaLabels:
    Type: String
    Default: ""
    Description: "What further labels mean, as in decrease: Gutschrift, Zahlung; void: Storniert."
  AcumaticaGiCount:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether results carry totalCount. Needs a release that answers $count, such as 2026 R2.
  AcumaticaMetadataTtl:
    Type: Number
    Default: 60
    MinValue: 0
    Description: Seconds for which $metadata is kept. 0 reads it on every call.
  AcumaticaBooks:
    Type: String
    Default: ""
    Description: The parts of the books that may be read (ledger, receivables, payables, sales, stock or *). Empty turns them off.
  AcumaticaNetIncomeAccount:
    Type: String
    Default: ""
    Description: The code of the YTD net income account. Empty lets askgate find it.
  AcumaticaEntities:
    Type: String
    Default: ""
    Description: The entities whose records may be read, separated by commas. Empty turns records off.
  AcumaticaWritesEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether users may allow a client to write records.
  AcumaticaWritable:
    Type: String
    Default: ""
    Description: What may be written, such as Customer.Status, Customer/create or SalesOrder/CancelSalesOrder.
  AcumaticaEntityKeys:
    Type: String
    Default: ""
    Description: The keys of entities that are not standard, such as Vessel=Fleet/HullNbr.
  AcumaticaEndpointName:
    Type: String
    Default: Default
    Description: The web service endpoint (SM207060) that serves entities.
  AcumaticaEndpointVersion:
    Type: String
    Default: 25.200.001
    Description: That endpoint's version.
  AcumaticaPeerTools:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether MCP4Acumatica's own entity tools are offered too.

  # ---- Saved queries -----------------------------------------------------------------------------

  QueriesOidcIssuer:
    Type: String
    Default: ""
    AllowedPattern: "^$|^https://[^\\s?#]+$"
    ConstraintDescription: must be empty or an https:// URL
    Description: The OpenID Connect issuer that signs in users of saved queries. Empty turns the family off.
  QueriesIssuerKind:
    Type: String
    Default: auto
    AllowedValues: [auto, oidc, entra, okta, auth0, google, cognito]
    Description: Whose issuer that is. auto tells by its address.
  QueriesClientId:
    Type: String
    Default: ""
    Description: askgate's client ID at that issuer.
  QueriesScopes:
    Type: String
    Default: ""
    Description: Scopes to ask that issuer for, separated by spaces. Empty asks for the usual ones.
  QueriesAudience:
    Type: String
    Default: ""
    Description: The API audience to ask that issuer for, if it needs one.
  QueriesGroupsClaim:
    Type: String
    Default: groups
    Description: The claim that lists a user's groups.
  Stack9Url:
    Type: String
    Default: ""
    AllowedPattern: "^$|^https://[^\\s?#]+$"
    ConstraintDescription: must be empty or an https:// URL
    Description: The root of the Stack9 API, to which a query's path is appended.

  # ---- Dataverse ---------------------------------------------------------------------------------

  DataverseUrl:
    Type: String
    Default: ""
    AllowedPattern: "^$|^https://[^\\s?#]+$"
    ConstraintDescription: must be empty or an https:// URL
    Description: The environment, such as https://example.crm.dynamics.com. Empty turns the family off.
  DataverseServer:
    Type: String
    Default: microsoft
    AllowedValues: [microsoft, xrmverse]
    Description: Which server answers at that URL.
  DataverseAuth:
    Type: String
    Default: oauth
    AllowedValues: [oauth, bearer]
    Description: oauth signs users in through askgate. bearer takes the Web API's own access tokens.
  DataverseOidcIssuer:
    Type: String
    Default: ""
    AllowedPattern: "^$|^https://[^\\s?#]+$"
    ConstraintDescription: must be empty or an https:// URL
    Description: The issuer that signs in Dataverse users, such as https://login.microsoftonline.com/TENANT/v2.0.
  DataverseClientId:
    Type: String
    Default: ""
    Description: askgate's client ID at that issuer.
  DataverseReadOnly:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether to hide and refuse every tool that writes.
  DataverseBulkWrites:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether many rows may be changed in one call, and rows linked and unlinked.
  DataverseActions:
    Type: String
    Default: ""
    Description: The actions and functions that may be run, separated by commas.

  # ---- Every family ------------------------------------------------------------------------------

  PublicUrl:
    Type: String
    Default: ""
    AllowedPattern: "^$|^https://[^\\s/?#]+$"
    ConstraintDescription: must be empty or an https:// URL with no path and no final slash
    Description: The origin of a domain that you map to the API yourself. DomainName does that for you.
  AllowedOrigins:
    Type: String
    Default: ""
    Description: Origins of pages that may call the MCP endpoints, besides the hosted clients', separated by commas.
  OauthClientDocuments:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: false makes clients register, for when askgate cannot fetch their metadata documents.
  OauthRedirectHosts:
    Type: String
    Default: ""
    Description: Hosts that MCP clients may redirect to after sign-in, separated by commas. Empty allows any.
  MaxResultChars:
    Type: Number
    Default: 50000
    MinValue: 1000
    MaxValue: 1000000
    Description: The most characters in one result.
  RedactPatterns:
    Type: String
    Default: ""
    Description: More words that mark a column as sensitive, separated by commas.
  RedactSkip:
    Type: String
    Default: ""
    Description: Words that exempt a column from masking, separated by commas.
  AnalysisKeepSeconds:
    Type: Number
    Default: 3600
    MinValue: 0
    MaxValue: 43200
    Description: How long rows that SQL has read are kept for their reader's follow-ups. 0 keeps none.
  TimeZone:
    Type: String
    Default: ""
    Description: The company's time zone, such as America/Chicago or Etc/UTC. It decides where a day begins.
  CompanyNotes:
    Type: String
    Default: ""
    MaxLength: 1000
    Description: Facts for the model, such as the base currency, the fiscal year and house rules.

  # ---- AWS ---------------------------------------------------------------------------------------

  MemorySize:
    Type: Number
    Default: 3008
    AllowedValues: [512, 1024, 1536, 1769, 2048, 3008, 4096, 6144, 8192, 10240]
    Description: Megabytes for the functions that run SQL, and the most for any other. Some new accounts allow only 512.
  DomainName:
    Type: String
    Default: ""
    AllowedPattern: "^[a-z0-9.-]*$"
    ConstraintDescription: must be a host name in lower case, without https://
    Description: A custom domain, such as mcp.example.com. Empty uses the API's own.
  CertificateArn:
    Type: String
    Default: ""
    Description: The ACM certificate for that domain, in this region.
  SubnetIds:
    Type: String
    Default: ""
    AllowedPattern: "^$|^subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*$"
    ConstraintDescription: must be subnet IDs separated by commas, without spaces
    Description: Subnets for the functions, to reach a system on a private network. They need a NAT gateway.
  SecurityGroupIds:
    Type: String
    Default: ""
    AllowedPattern: "^$|^sg-[0-9a-f]+(,sg-[0-9a-f]+)*$"
    ConstraintDescription: must be security group IDs separated by commas, without spaces
    Description: Security groups for the functions in those subnets.
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: "^$|^[^@\\s]+@[^@\\s]+$"
    ConstraintDescription: must be empty or one email address
    Description: Who is told of alarms. AWS first sends a message that asks for confirmation.
  RequestsPerSecond:
    Type: Number
    Default: 50
    MinValue: 1
    Description: The steady rate that the API admits on each route, from all users together.
  RequestBurst:
    Type: Number
    Default: 100
    MinValue: 1
    Description: How many requests the API admits at once on each route.
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [7, 14, 30, 60, 90, 180, 365, 731, 1096, 1827, 2557, 3653]
    Description: How long the audit and access logs are kept.

Rules:
  SomeFamilyIsOn:
    Assertions:
      - Assert: !Or
          - !Not [!Equals [!Ref AcumaticaUrl, ""]]
          - !Not [!Equals [!Ref QueriesOidcIssuer, ""]]
          - !Not [!Equals [!Ref DataverseUrl, ""]]
        AssertDescription: Set AcumaticaUrl, QueriesOidcIssuer or DataverseUrl.
  AcumaticaHasATenant:
    RuleCondition: !Not [!Equals [!Ref AcumaticaUrl, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref AcumaticaTenant, ""]]
        AssertDescription: AcumaticaUrl needs AcumaticaTenant.
  DomainIsComplete:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn.
      - Assert: !Equals [!Ref PublicUrl, ""]
        AssertDescription: Set DomainName or PublicUrl, not both.
  SubnetsHaveSecurityGroups:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroupIds, ""]]
        AssertDescription: SubnetIds needs SecurityGroupIds.

Conditions:
  AcumaticaOn: !Not [!Equals [!Ref AcumaticaUrl, ""]]
  QueriesOn: !Not [!Equals [!Ref QueriesOidcIssuer, ""]]
  DataverseOn: !Not [!Equals [!Ref DataverseUrl, ""]]
  HasDomain: !And [!Not [!Equals [!Ref DomainName, ""]], !Not [!Equals [!Ref CertificateArn, ""]]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  # UTC was once the default, and CloudFormation keeps it through updates. A company says Etc/UTC.
  ZoneNotChosen: !Equals [!Ref TimeZone, UTC]
  BelowOneCpu: !Or
    - !Equals [!Ref MemorySize, "512"]
    - !Equals [!Ref MemorySize, "1024"]
    - !Equals [!Ref MemorySize, "1536"]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    # One whole vCPU, which is what a cold start needs.
    MemorySize: !If [BelowOneCpu, !Ref MemorySize, 1769]
    Timeout: 29
    Layers: [!Ref SharedLayer]
    Tracing: Active
    # One group for all functions, so that one query finds all that a user did.
    LoggingConfig: {LogGroup: !Ref FunctionLogs}
    VpcConfig: !If
      - InVpc
      - SubnetIds: !Split [",", !Ref SubnetIds]
        SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]
      - !Ref AWS::NoValue
    Environment:
      Variables:
        PUBLIC_URL: !If [HasDomain, !Sub "https://${DomainName}", !Ref PublicUrl]
        ALLOWED_ORIGINS: !Ref AllowedOrigins
        MAX_RESULT_CHARS: !Ref MaxResultChars
        REDACT_PATTERNS: !Ref RedactPatterns
        REDACT_SKIP: !Ref RedactSkip
        TIME_ZONE: !If [ZoneNotChosen, "", !Ref TimeZone]
        COMPANY_NOTES: !Ref CompanyNotes
        STACK_NAME: !Ref AWS::StackName
        CACHE_TABLE: !Ref CacheTable
        SIGN_IN_TABLE: !Ref SignInTable
        PRIVATE_BUCKET: !Ref PrivateBucket
        ENCRYPTION_SECRET_ARN: !Ref EncryptionSecret

Resources:
  # ---- The API and its domain --------------------------------------------------------------------

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      # Not for PublicUrl, since CloudFront reaches the API at that endpoint.
      DisableExecuteApiEndpoint: !If [HasDomain, true, false]
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestBurst
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        # No query string, since that of /callback holds a code.
        Format: >-
          {"request_id": "$context.requestId", "ip": "$context.identity.sourceIp",
          "method": "$context.httpMethod", "path": "$context.path", "status": "$context.status",
          "lambda_status": "$context.integration.integrationStatus",
          "latency_ms": "$context.responseLatency", "error": "$context.error.responseType"}

  # SAM's own Domain property takes no condition.
  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - {CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties: {ApiId: !Ref Api, DomainName: !Ref Domain, Stage: !Ref Api.Stage}

  # ---- What every function shares ----------------------------------------------------------------

  SharedLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: packaging}
    Properties:
      ContentUri: layers/shared
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]

  SqlLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: packaging}
    Properties:
      ContentUri: layers/sql
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]

  ToolsetsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: packaging}
    Properties:
      ContentUri: toolsets
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]

  # SAM's own roles may write to any log group, and to network interfaces even outside a VPC.
  RuntimePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt FunctionLogs.Arn
          - Effect: Allow
            Action: [xray:PutTraceSegments, xray:PutTelemetryRecords]
            Resource: "*"
          - !If
            - InVpc
            - Effect: Allow
              Action:
                - ec2:CreateNetworkInterface
                - ec2:DescribeNetworkInterfaces
                - ec2:DescribeSubnets
                - ec2:DeleteNetworkInterface
                - ec2:AssignPrivateIpAddresses
                - ec2:UnassignPrivateIpAddresses
              Resource: "*"
            # Lambda deletes the interfaces with this role, some time after SubnetIds was cleared.
            # A request from a function's own code carries this key, and so gains nothing here.
            - Effect: Allow
              Action:
                - ec2:DescribeNetworkInterfaces
                - ec2:DescribeSubnets
                - ec2:DeleteNetworkInterface
                - ec2:UnassignPrivateIpAddresses
              Resource: "*"
              Condition: {"Null": {lambda:SourceFunctionArn: "true"}}

  # ---- State. A new logical ID or key would replace these, and sign everybody out ----------------

  CacheTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: key, AttributeType: S}]
      KeySchema: [{AttributeName: key, KeyType: HASH}]
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}

  SignInTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: key, AttributeType: S}]
      KeySchema: [{AttributeName: key, KeyType: HASH}]
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      # For clients' registrations. A backup also holds sign-ins that were revoked since, so run
      # `askgate auth revoke --everyone --table NAME` on a restored table before copying from it.
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  EncryptionSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: askgate's encryption key. Changing it signs everybody out.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  PrivateBucket:
    Type: AWS::S3::Bucket
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules: [{Status: Enabled, ExpirationInDays: 1}]

  PrivateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref PrivateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt PrivateBucket.Arn, !Sub "${PrivateBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---- Sign-in -----------------------------------------------------------------------------------

  OauthFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/oauth
      Role: !GetAtt OauthRole.Arn
      Handler: askgate_oauth.handler.handler
      Layers: [!Ref ToolsetsLayer]
      Environment:
        Variables:
          TOOLSETS_DIR: /opt/toolsets
          OAUTH_CLIENT_DOCUMENTS: !Ref OauthClientDocuments
          OAUTH_REDIRECT_HOSTS: !Ref OauthRedirectHosts
          ACUMATICA_URL: !Ref AcumaticaUrl
          ACUMATICA_TENANT: !Ref AcumaticaTenant
          ACUMATICA_AUTH: !Ref AcumaticaAuth
          ACUMATICA_CANARY_GI: !Ref AcumaticaCanaryGi
          ACUMATICA_BOOKS: !Ref AcumaticaBooks
          ACUMATICA_ENTITIES: !Ref AcumaticaEntities
          ACUMATICA_WRITES_ENABLED: !Ref AcumaticaWritesEnabled
          ACUMATICA_CLIENT_ID: !Ref AcumaticaClientId
          ACUMATICA_CLIENT_SECRET_ARN: !Ref AcumaticaClientSecret
          QUERIES_OIDC_ISSUER: !Ref QueriesOidcIssuer
          QUERIES_ISSUER_KIND: !Ref QueriesIssuerKind
          QUERIES_CLIENT_ID: !Ref QueriesClientId
          QUERIES_CLIENT_SECRET_ARN: !Ref QueriesClientSecret
          QUERIES_SCOPES: !Ref QueriesScopes
          QUERIES_AUDIENCE: !Ref QueriesAudience
          QUERIES_GROUPS_CLAIM: !Ref QueriesGroupsClaim
          DATAVERSE_URL: !Ref DataverseUrl
          DATAVERSE_AUTH: !Ref DataverseAuth
          DATAVERSE_READ_ONLY: !Ref DataverseReadOnly
          DATAVERSE_BULK_WRITES: !Ref DataverseBulkWrites
          DATAVERSE_ACTIONS: !Ref DataverseActions
          DATAVERSE_OIDC_ISSUER: !Ref DataverseOidcIssuer
          DATAVERSE_CLIENT_ID: !Ref DataverseClientId
          DATAVERSE_CLIENT_SECRET_ARN: !Ref DataverseClientSecret
      Events:
        Home:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /}
        Discovery:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/.well-known/{proxy+}"}
        Authorize:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /authorize}
        Callback:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /callback}
        Token:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /token}
        Register:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /register}
        Revoke:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /revoke}
        Download:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /download}

  OauthRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RuntimePolicy]
      Policies:
        - PolicyName: state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt SignInTable.Arn
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt CacheTable.Arn
                Condition: {"ForAllValues:StringLike": {dynamodb:LeadingKeys: ["download#*"]}}
              - Effect: Allow
                Action: dynamodb:DeleteItem
                Resource: !GetAtt CacheTable.Arn
                Condition: {"ForAllValues:StringLike": {dynamodb:LeadingKeys: ["kept#*"]}}
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !Ref EncryptionSecret
                  - !Ref AcumaticaClientSecret
                  - !Ref QueriesClientSecret
                  - !Ref DataverseClientSecret

  AcumaticaClientSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Replace the value with the shared secret from Connected Applications (SM303010).
      SecretString: unset

  QueriesClientSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Replace the value with askgate's client secret at the issuer of saved queries.
      SecretString: unset

  DataverseClientSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Replace the value with askgate's client secret at the Dataverse issuer.
      SecretString: unset

  # ---- Acumatica ---------------------------------------------------------------------------------

  AcumaticaFunction:
    Type: AWS::Serverless::Function
    Condition: AcumaticaOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/acumatica
      Role: !GetAtt AcumaticaRole.Arn
      Handler: askgate_acumatica.handler.handler
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 4096}
      Layers: [!Ref SqlLayer, !Ref ToolsetsLayer]
      Environment:
        Variables:
          TOOLSETS_DIR: /opt/toolsets
          WORKER_FUNCTION: !Ref AcumaticaWorkerFunction
          <<: &AcumaticaVariables
            ACUMATICA_URL: !Ref AcumaticaUrl
            ACUMATICA_TENANT: !Ref AcumaticaTenant
            ACUMATICA_AUTH: !Ref AcumaticaAuth
            ACUMATICA_GATE: !Ref AcumaticaGate
            ACUMATICA_CANARY_GI: !Ref AcumaticaCanaryGi
            ACUMATICA_BOOKS: !Ref AcumaticaBooks
            ACUMATICA_NET_INCOME_ACCOUNT: !Ref AcumaticaNetIncomeAccount
            ACUMATICA_ENTITIES: !Ref AcumaticaEntities
            ACUMATICA_WRITES_ENABLED: !Ref AcumaticaWritesEnabled
            ACUMATICA_WRITABLE: !Ref AcumaticaWritable
            ACUMATICA_ENTITY_KEYS: !Ref AcumaticaEntityKeys
            ACUMATICA_ENDPOINT_NAME: !Ref AcumaticaEndpointName
            ACUMATICA_ENDPOINT_VERSION: !Ref AcumaticaEndpointVersion
            ACUMATICA_PEER_TOOLS: !Ref AcumaticaPeerTools
            ACUMATICA_CLIENT_ID: !Ref AcumaticaClientId
            ACUMATICA_MAX_RECORDS: !Ref AcumaticaMaxRecords
            ACUMATICA_MAX_PER_MINUTE: !Ref AcumaticaMaxPerMinute
            ACUMATICA_GI_PARAMETERS: !Ref AcumaticaGiParameters
            ACUMATICA_LABELS: !Ref AcumaticaLabels
            ACUMATICA_GI_COUNT: !Ref AcumaticaGiCount
            ACUMATICA_METADATA_TTL: !Ref AcumaticaMetadataTtl
            ANALYSIS_KEEP_SECONDS: !Ref AnalysisKeepSeconds
      Events:
        Tools:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /mcp}
        # SAM writes a wildcard into the invoke permission for no other greedy name than proxy.
        Toolsets:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/mcp/{proxy+}"}

  AcumaticaRole:
    Type: AWS::IAM::Role
    Condition: AcumaticaOn
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RuntimePolicy]
      Policies:
        - PolicyName: state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt CacheTable.Arn
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt SignInTable.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref EncryptionSecret
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${PrivateBucket.Arn}/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt AcumaticaWorkerFunction.Arn

  # Finishes the scans that outlast a call. It has no route, and no client secret.
  AcumaticaWorkerFunction:
    Type: AWS::Serverless::Function
    Condition: AcumaticaOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/acumatica
      Role: !GetAtt AcumaticaWorkerRole.Arn
      Handler: askgate_acumatica.worker.handler
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 4096}
      Timeout: 900
      # Overlapping scans make a chain longer than Lambda's 16 links. Each scan ends in two hours.
      RecursiveLoop: Allow
      Layers: [!Ref SqlLayer]
      Environment:
        Variables:
          OAUTH_FUNCTION: !Ref OauthFunction
          <<: *AcumaticaVariables

  AcumaticaWorkerRole:
    Type: AWS::IAM::Role
    Condition: AcumaticaOn
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RuntimePolicy]
      Policies:
        - PolicyName: state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt CacheTable.Arn
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt SignInTable.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref EncryptionSecret
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${PrivateBucket.Arn}/snapshots/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt OauthFunction.Arn

  # A worker starts its own successor. In the role, this would be a circular reference.
  AcumaticaWorkerChain:
    Type: AWS::IAM::Policy
    Condition: AcumaticaOn
    Properties:
      PolicyName: successor
      Roles: [!Ref AcumaticaWorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt AcumaticaWorkerFunction.Arn

  # ---- Saved queries -----------------------------------------------------------------------------

  QueriesFunction:
    Type: AWS::Serverless::Function
    Condition: QueriesOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/queries
      Role: !GetAtt QueriesRole.Arn
      Handler: askgate_queries.handler.handler
      Layers: [!Ref ToolsetsLayer]
      Environment:
        Variables:
          TOOLSETS_DIR: /opt/toolsets
          STACK9_URL: !Ref Stack9Url
          QUERIES_OIDC_ISSUER: !Ref QueriesOidcIssuer
          CONNECTOR_VALUES_ARN: !Ref ConnectorValues
      Events:
        Toolsets:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/mcp/{proxy+}"}

  QueriesRole:
    Type: AWS::IAM::Role
    Condition: QueriesOn
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RuntimePolicy]
      Policies:
        - PolicyName: state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt SignInTable.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!Ref EncryptionSecret, !Ref ConnectorValues]

  ConnectorValues:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: A JSON object with the values that connector files name.
      SecretString: "{}"

  # ---- Dataverse ---------------------------------------------------------------------------------

  DataverseFunction:
    Type: AWS::Serverless::Function
    Condition: DataverseOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/dataverse
      Role: !GetAtt DataverseRole.Arn
      Handler: askgate_dataverse.handler.handler
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 4096}
      Layers: [!Ref SqlLayer, !Ref ToolsetsLayer]
      Environment:
        Variables:
          TOOLSETS_DIR: /opt/toolsets
          WORKER_FUNCTION: !Ref DataverseWorkerFunction
          <<: &DataverseVariables
            DATAVERSE_URL: !Ref DataverseUrl
            DATAVERSE_SERVER: !Ref DataverseServer
            DATAVERSE_AUTH: !Ref DataverseAuth
            DATAVERSE_READ_ONLY: !Ref DataverseReadOnly
            DATAVERSE_BULK_WRITES: !Ref DataverseBulkWrites
            DATAVERSE_ACTIONS: !Ref DataverseActions
            ANALYSIS_KEEP_SECONDS: !Ref AnalysisKeepSeconds
      Events:
        Tools:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /dataverse/mcp}
        # To an HTTP API a final slash makes another path, which only a greedy route can take.
        FinalSlash:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/dataverse/mcp/{proxy+}"}

  DataverseRole:
    Type: AWS::IAM::Role
    Condition: DataverseOn
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RuntimePolicy]
      Policies:
        - PolicyName: state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt CacheTable.Arn
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt SignInTable.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref EncryptionSecret
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource:
                  - !Sub ${PrivateBucket.Arn}/changes/*
                  - !Sub ${PrivateBucket.Arn}/downloads/*
                  - !Sub ${PrivateBucket.Arn}/snapshots/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt DataverseWorkerFunction.Arn

  # Finishes the scans that outlast a call. It has no route, and no client secret.
  DataverseWorkerFunction:
    Type: AWS::Serverless::Function
    Condition: DataverseOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/dataverse
      Role: !GetAtt DataverseWorkerRole.Arn
      Handler: askgate_dataverse.worker.handler
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 4096}
      Timeout: 900
      # Overlapping scans make a chain longer than Lambda's 16 links. Each scan ends in two hours.
      RecursiveLoop: Allow
      Layers: [!Ref SqlLayer]
      Environment:
        Variables:
          OAUTH_FUNCTION: !Ref OauthFunction
          <<: *DataverseVariables

  DataverseWorkerRole:
    Type: AWS::IAM::Role
    Condition: DataverseOn
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RuntimePolicy]
      Policies:
        - PolicyName: state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt CacheTable.Arn
              - Effect: Allow
                Action: dynamodb:BatchGetItem
                Resource: !GetAtt SignInTable.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref EncryptionSecret
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${PrivateBucket.Arn}/snapshots/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt OauthFunction.Arn

  # A worker starts its own successor. In the role, this would be a circular reference.
  DataverseWorkerChain:
    Type: AWS::IAM::Policy
    Condition: DataverseOn
    Properties:
      PolicyName: successor
      Roles: [!Ref DataverseWorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt DataverseWorkerFunction.Arn

  # ---- Logs --------------------------------------------------------------------------------------

  # The audit trail outlives the stack, until its retention ends.
  FunctionLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # Once an account's log delivery policy is full, only names under /aws/vendedlogs/ can be added.
  AccessLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  # An HTTP API has no metric for requests that it or Lambda throttled.
  ThrottlesFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: '{ $.status = "429" || $.lambda_status = "429" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "askgate/${AWS::StackName}", MetricName: Throttles, MetricValue: "1"}

  # ---- Alarms ------------------------------------------------------------------------------------

  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  ServerFaultsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: askgate met a fault of its own. Run the saved query "Faults".
      Namespace: askgate
      MetricName: ServerFaults
      Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  StateFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: DynamoDB, S3 or Secrets Manager is failing or throttling. Run the saved query "Faults".
      Namespace: askgate
      MetricName: StateFailures
      Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  GatewayErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function does not start, crashes or times out, or a sign-in cannot be checked. Run the saved query "Crashes".
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  UpstreamFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A business system is failing. Run the saved query "Refusals".
      Namespace: askgate
      MetricName: UpstreamFailures
      Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  RegistryBuildFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: AcumaticaOn
    Properties:
      AlarmDescription: The list of exposed inquiries cannot be refreshed. Run the saved query "Registry builds".
      Namespace: askgate
      MetricName: RegistryBuildFailures
      Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SilentWorkersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A user waited for a scan whose worker died or never started. Run the saved queries "Background scans" and "Crashes". If nothing crashed, raise the account's Lambda concurrency.
      Namespace: askgate
      MetricName: SilentWorkers
      Dimensions: [{Name: stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  AcumaticaDroppedEventsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: AcumaticaOn
    Properties:
      AlarmDescription: Lambda gave up on a background scan of Acumatica. Run the saved queries "Crashes" and "Faults".
      Namespace: AWS/Lambda
      MetricName: AsyncEventsDropped
      Dimensions: [{Name: FunctionName, Value: !Ref AcumaticaWorkerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  DataverseDroppedEventsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: DataverseOn
    Properties:
      AlarmDescription: Lambda gave up on a background scan of Dataverse. Run the saved queries "Crashes" and "Faults".
      Namespace: AWS/Lambda
      MetricName: AsyncEventsDropped
      Dimensions: [{Name: FunctionName, Value: !Ref DataverseWorkerFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Requests are being throttled. Raise RequestsPerSecond, or the account's Lambda concurrency.
      Namespace: !Sub askgate/${AWS::StackName}
      MetricName: Throttles
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  # ---- Log queries and the dashboard -------------------------------------------------------------

  UserQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/What did this user ask
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message = "call" and user = "LOGIN"
        | display @timestamp, client, tool, outcome, row_count, duration_ms, trace_id, @message
        | sort @timestamp desc

  TraceQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/One trace id
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter trace_id = "TRACE ID"
        | display @timestamp, message, outcome, @message
        | sort @timestamp asc

  RefusalsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Refusals
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message in ["call", "turned_away"] and outcome != "ok"
        | stats count(*) as calls by family, tool, outcome
        | sort calls desc

  SignInsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Sign-ins
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message = "sign_in"
        | display @timestamp, step, outcome, user, client, family, problem, trace_id
        | sort @timestamp desc

  SlowestQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Slowest calls
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message = "call"
        | display @timestamp, duration_ms, user, tool, outcome, trace_id, @message
        | sort duration_ms desc

  FaultsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Faults
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message in ["server_fault", "state_unavailable"]
        | display @timestamp, message, fault, store, reason, trace_id, @message
        | sort @timestamp desc

  # These lines are Lambda's own, and not JSON. The log stream's name says which function it was.
  CrashesQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Crashes
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter @message like /Status: (error|timeout)|Task timed out|^\[ERROR\]/
        | display @timestamp, @logStream, @message
        | sort @timestamp desc

  ScansQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Background scans
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message in ["background_scan", "worker_silent"]
        | display @timestamp, message, family, user, outcome, row_count, duration_ms, trace_id
        | sort @timestamp desc

  RegistryQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/Registry builds
      LogGroupNames: [!Ref FunctionLogs]
      QueryString: |
        filter message = "registry_build"
        | display @timestamp, outcome, inquiries, reason, trace_id
        | sort @timestamp desc

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Calls", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [
              ["askgate", "Calls", "stack", "${AWS::StackName}", "family", "acumatica"],
              ["askgate", "Calls", "stack", "${AWS::StackName}", "family", "queries"],
              ["askgate", "Calls", "stack", "${AWS::StackName}", "family", "dataverse"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Calls without an answer", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [
              ["askgate", "Refusals", "stack", "${AWS::StackName}"],
              ["askgate", "RateLimited", "stack", "${AWS::StackName}"],
              ["askgate", "TurnedAway", "stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Failures", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [
              ["askgate", "ServerFaults", "stack", "${AWS::StackName}"],
              ["askgate", "StateFailures", "stack", "${AWS::StackName}"],
              ["askgate", "UpstreamFailures", "stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Milliseconds, 95th percentile", "region": "${AWS::Region}", "stat": "p95", "period": 300,
            "metrics": [
              ["askgate", "CallTime", "stack", "${AWS::StackName}"],
              ["askgate", "UpstreamTime", "stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Registry builds", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [
              ["askgate", "RegistryBuilds", "stack", "${AWS::StackName}"],
              ["askgate", "RegistryBuildFailures", "stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Gateway", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [
              ["AWS/ApiGateway", "Count", "ApiId", "${Api}"],
              ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"],
              ["askgate/${AWS::StackName}", "Throttles"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Background scans that ended or stalled", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [
              ["askgate", "BackgroundScans", "stack", "${AWS::StackName}"],
              ["askgate", "BackgroundScanFailures", "stack", "${AWS::StackName}"],
              ["askgate", "SilentWorkers", "stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Rows read in the background", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [["askgate", "BackgroundRows", "stack", "${AWS::StackName}"]]}},
          {"type": "log", "width": 24, "height": 6, "properties": {
            "title": "Outcomes by tool", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${FunctionLogs}' | filter message = 'call' | stats count(*) as calls by tool, outcome | sort calls desc"}}
        ]}

Outputs:
  AcumaticaMcpUrl:
    Condition: AcumaticaOn
    Description: The URL to paste into an MCP client. Append /KEY for a toolset of inquiries.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/mcp
      - !If [HasPublicUrl, !Sub "${PublicUrl}/mcp", !Sub "${Api.ApiEndpoint}/mcp"]
  QueriesMcpUrl:
    Condition: QueriesOn
    Description: Append a toolset's key, and paste the URL into an MCP client.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/api/mcp/
      - !If [HasPublicUrl, !Sub "${PublicUrl}/api/mcp/", !Sub "${Api.ApiEndpoint}/api/mcp/"]
  DataverseMcpUrl:
    Condition: DataverseOn
    Description: The URL to paste into an MCP client.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/dataverse/mcp
      - !If [HasPublicUrl, !Sub "${PublicUrl}/dataverse/mcp", !Sub "${Api.ApiEndpoint}/dataverse/mcp"]
  RedirectUri:
    Description: Register this with each system that signs users in.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/callback
      - !If [HasPublicUrl, !Sub "${PublicUrl}/callback", !Sub "${Api.ApiEndpoint}/callback"]
  AcumaticaClientSecretArn:
    Condition: AcumaticaOn
    Description: Store the connected application's shared secret here.
    Value: !Ref AcumaticaClientSecret
  QueriesClientSecretArn:
    Condition: QueriesOn
    Description: Store the client secret of saved queries here.
    Value: !Ref QueriesClientSecret
  ConnectorValuesArn:
    Condition: QueriesOn
    Description: Store the values that connector files name here.
    Value: !Ref ConnectorValues
  DataverseClientSecretArn:
    Condition: DataverseOn
    Description: Store the Dataverse application's client secret here.
    Value: !Ref DataverseClientSecret
  DomainTarget:
    Condition: HasDomain
    Description: Point a CNAME or alias record for DomainName at this.
    Value: !GetAtt Domain.RegionalDomainName
  SignInTableName:
    Description: Where sign-ins are kept.
    Value: !Ref SignInTable
  CacheTableName:
    Description: Where kept rows are listed, and caches kept.
    Value: !Ref CacheTable
  LogGroupName:
    Description: Where the functions log.
    Value: !Ref FunctionLogs
  DashboardUrl:
    Description: The CloudWatch dashboard.
    Value: !Sub https://${AWS::Region}.console.aws.amazon.com/cloudwatch/home?region=${AWS::Region}#dashboards/dashboard/${Dashboard}
