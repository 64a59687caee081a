"""API Gateway, Lambda and the AWS services of template.yaml, played on loopback."""
