AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: askgate - safe, exact answers for AI agents from business systems

Parameters:
  AcumaticaUrl:
    Type: String
    Default: ""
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

  QueriesOidcIssuer:
    Type: String
    Default: ""
    Description: The OpenID Connect issuer that signs in users of saved queries. Empty turns the family off.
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
    Description: The root of the Stack9 API, to which a query's path is appended.

  DataverseUrl:
    Type: String
    Default: ""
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

  PublicUrl:
    Type: String
    Default: ""
    Description: The origin that clients use, if it is not the API's own.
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

Conditions:
  AcumaticaOn: !Not [!Equals [!Ref AcumaticaUrl, ""]]
  QueriesOn: !Not [!Equals [!Ref QueriesOidcIssuer, ""]]
  DataverseOn: !Not [!Equals [!Ref DataverseUrl, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    # One whole vCPU, which is what a cold start needs.
    MemorySize: 1769
    Timeout: 29
    Layers: [!Ref SharedLayer]
    Environment:
      Variables:
        PUBLIC_URL: !Ref PublicUrl
        MAX_RESULT_CHARS: !Ref MaxResultChars
        REDACT_PATTERNS: !Ref RedactPatterns
        REDACT_SKIP: !Ref RedactSkip
        CACHE_TABLE: !Ref CacheTable
        SIGN_IN_TABLE: !Ref SignInTable
        PRIVATE_BUCKET: !Ref PrivateBucket
        ENCRYPTION_SECRET_ARN: !Ref EncryptionSecret

Resources:
  Api:
    Type: AWS::Serverless::HttpApi

  SharedLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: packaging}
    Properties:
      ContentUri: layers/shared
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]

  ToolsetsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, ContextPath: packaging}
    Properties:
      ContentUri: toolsets
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]

  AcumaticaFunction:
    Type: AWS::Serverless::Function
    Condition: AcumaticaOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/acumatica
      Handler: askgate_acumatica.handler.handler
      # Room for a million rows in DuckDB.
      MemorySize: 3008
      Layers: [!Ref ToolsetsLayer]
      Environment:
        Variables:
          TOOLSETS_DIR: /opt/toolsets
          ACUMATICA_URL: !Ref AcumaticaUrl
          ACUMATICA_TENANT: !Ref AcumaticaTenant
          ACUMATICA_AUTH: !Ref AcumaticaAuth
          ACUMATICA_GATE: !Ref AcumaticaGate
          ACUMATICA_CANARY_GI: !Ref AcumaticaCanaryGi
          ACUMATICA_MAX_RECORDS: !Ref AcumaticaMaxRecords
          ACUMATICA_MAX_PER_MINUTE: !Ref AcumaticaMaxPerMinute
          ACUMATICA_GI_PARAMETERS: !Ref AcumaticaGiParameters
          ACUMATICA_GI_COUNT: !Ref AcumaticaGiCount
          ACUMATICA_METADATA_TTL: !Ref AcumaticaMetadataTtl
      Policies:
        - Statement:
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
      Events:
        Tools:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /mcp}
        Toolsets:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/mcp/{toolset+}"}

  QueriesFunction:
    Type: AWS::Serverless::Function
    Condition: QueriesOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/queries
      Handler: askgate_queries.handler.handler
      Layers: [!Ref ToolsetsLayer]
      Environment:
        Variables:
          TOOLSETS_DIR: /opt/toolsets
          STACK9_URL: !Ref Stack9Url
          QUERIES_OIDC_ISSUER: !Ref QueriesOidcIssuer
          CONNECTOR_VALUES_ARN: !Ref ConnectorValues
      Policies:
        - Statement:
            - Effect: Allow
              Action: dynamodb:BatchGetItem
              Resource: !GetAtt SignInTable.Arn
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: [!Ref EncryptionSecret, !Ref ConnectorValues]
      Events:
        Toolsets:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/mcp/{toolset+}"}

  DataverseFunction:
    Type: AWS::Serverless::Function
    Condition: DataverseOn
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/dataverse
      Handler: askgate_dataverse.handler.handler
      Environment:
        Variables:
          DATAVERSE_URL: !Ref DataverseUrl
          DATAVERSE_SERVER: !Ref DataverseServer
          DATAVERSE_AUTH: !Ref DataverseAuth
          DATAVERSE_READ_ONLY: !Ref DataverseReadOnly
      Policies:
        - Statement:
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
              Resource: !Sub ${PrivateBucket.Arn}/downloads/*
      Events:
        Tools:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /dataverse/mcp}

  OauthFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: packaging}
    Properties:
      CodeUri: functions/oauth
      Handler: askgate_oauth.handler.handler
      Environment:
        Variables:
          OAUTH_REDIRECT_HOSTS: !Ref OauthRedirectHosts
          ACUMATICA_URL: !Ref AcumaticaUrl
          ACUMATICA_TENANT: !Ref AcumaticaTenant
          ACUMATICA_AUTH: !Ref AcumaticaAuth
          ACUMATICA_CANARY_GI: !Ref AcumaticaCanaryGi
          ACUMATICA_CLIENT_ID: !Ref AcumaticaClientId
          ACUMATICA_CLIENT_SECRET_ARN: !Ref AcumaticaClientSecret
          QUERIES_OIDC_ISSUER: !Ref QueriesOidcIssuer
          QUERIES_CLIENT_ID: !Ref QueriesClientId
          QUERIES_CLIENT_SECRET_ARN: !Ref QueriesClientSecret
          QUERIES_SCOPES: !Ref QueriesScopes
          QUERIES_AUDIENCE: !Ref QueriesAudience
          QUERIES_GROUPS_CLAIM: !Ref QueriesGroupsClaim
          DATAVERSE_URL: !Ref DataverseUrl
          DATAVERSE_SERVER: !Ref DataverseServer
          DATAVERSE_AUTH: !Ref DataverseAuth
          DATAVERSE_OIDC_ISSUER: !Ref DataverseOidcIssuer
          DATAVERSE_CLIENT_ID: !Ref DataverseClientId
          DATAVERSE_CLIENT_SECRET_ARN: !Ref DataverseClientSecret
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt SignInTable.Arn
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource:
                - !Ref EncryptionSecret
                - !Ref AcumaticaClientSecret
                - !Ref QueriesClientSecret
                - !Ref DataverseClientSecret
      Events:
        Discovery:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/.well-known/{document+}"}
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

  EncryptionSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Description: askgate's encryption key. Changing it signs everybody out.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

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

  ConnectorValues:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: A JSON object with the values that connector files name.
      SecretString: "{}"

Outputs:
  AcumaticaMcpUrl:
    Condition: AcumaticaOn
    Description: The URL to paste into an MCP client.
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/mcp
