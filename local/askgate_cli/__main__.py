from askgate_cli.main import app

app(prog_name="askgate")
