PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
SAM := .tools/sam/bin/sam
LAMBDA_PYTHON := .tools/lambda/bin/python
BASELINES := .tools/baselines
PYTEST_IN_PARALLEL := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal
JUDGES := tests/conformance
CROWDS := tests/faults/test_crowds.py
LAMBDA_FOLDERS := $(wildcard layers/* functions/*) benchmarks/baselines

export SAM_CLI_TELEMETRY := 0
# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install demo test test-slow lint format snapshots validate build test-build bench accuracy faults conformance screenshots deploy locks

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile

install: .venv/installed ## Make .venv, with the askgate command in .venv/bin

demo: install ## Show a conversation with the sandbox company, then keep serving it
	@$(BIN)/askgate demo

test: install ## Run the tests, except the slow ones
	$(PYTEST_IN_PARALLEL) -m "not slow and not exhaustive"

test-slow: install ## Run the demo, background scans and other slow tests
	$(PYTEST_IN_PARALLEL) -m "slow and not exhaustive"

lint: install ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install ## Format the code
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

snapshots: install ## Rewrite the snapshots of tool schemas
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest \
	  $$(grep -rlE 'assert_snapshot|UPDATE_SNAPSHOTS' --include 'test_*.py' tests)

# W1028 is about conditions that SAM itself repeats around each route.
validate: $(SAM) ## Check template.yaml, without AWS
	$(SAM) validate --lint --region us-east-1
	mkdir -p .aws-sam
	.tools/sam/bin/python packaging/translate.py template.yaml > .aws-sam/translated.json
	.tools/sam/bin/cfn-lint .aws-sam/translated.json --ignore-checks W1028

build: $(SAM) ## Pack the functions and layers into .aws-sam/build, without Docker
	$(SAM) build

test-build: build $(LAMBDA_PYTHON) ## Run the built functions on Lambda's runtime, and the wheel
	$(BIN)/pytest tests/built

bench: build $(BASELINES)/installed ## Measure the built function beside its baselines (Linux)
	@$(BIN)/python -m benchmarks

accuracy: install ## Score the SQL warnings on traps and their sound twins
	@$(BIN)/python -m benchmarks.accuracy

faults: install ## Inject every fault, fuzz the parsers and serve a crowd; takes many minutes
	$(PYTEST_IN_PARALLEL) -m exhaustive --ignore $(CROWDS)
	$(BIN)/pytest -m exhaustive $(CROWDS)

conformance: install $(JUDGES)/node_modules ## Run the MCP conformance suite and other outside programs
	$(BIN)/pytest $(JUDGES)

screenshots: install $(JUDGES)/node_modules ## Take the pictures in docs/images again
	SCREENSHOTS=docs/images $(BIN)/pytest $(JUDGES)/test_view.py -k readme

deploy: install $(SAM) ## Build, then deploy to your AWS account; the first time, ask what it needs
	@$(BIN)/askgate deploy

# Lambda's locks are held to the tested one, so that what ships is what was tested.
locks: install ## Lock the dependencies anew; UPGRADE=--upgrade moves to the latest
	$(UV) pip compile --quiet --no-header --no-annotate --universal --python-version 3.11 $(UPGRADE) \
	  pyproject.toml --extra local --group dev --output-file requirements.txt
	for folder in $(LAMBDA_FOLDERS); do \
	  $(UV) pip compile --quiet --no-header --no-annotate --python-version 3.13 \
	    --python-platform x86_64-manylinux_2_34 --constraint requirements.txt \
	    $$folder/requirements.in --output-file $$folder/requirements.txt || exit 1; \
	done

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml requirements.txt | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python .venv --requirement requirements.txt --editable .
	touch $@

$(JUDGES)/node_modules: $(JUDGES)/package-lock.json
	cd $(JUDGES) && npm ci --no-audit --no-fund
	touch $@

# SAM pins other versions of our dependencies, so it gets an environment of its own. They have no
# wheels for the newest Python, and the build needs 3.13 anyway.
$(SAM): | install
	$(UV) venv --quiet --clear --python cpython3.13 .tools/sam
	$(UV) pip install --quiet --python .tools/sam --only-binary :all: aws-sam-cli==1.170.0

# Lambda's Python with its runtime client, and nothing else to import.
$(LAMBDA_PYTHON): | install
	$(UV) venv --quiet --clear --python cpython3.13 .tools/lambda
	$(UV) pip install --quiet --compile-bytecode --python .tools/lambda awslambdaric==4.2.3

# One baseline gets bytecode like ours. The other has none, as with SAM's own pip builder.
$(BASELINES)/installed: benchmarks/baselines/requirements.txt layers/shared/requirements.txt | $(LAMBDA_PYTHON)
	rm -rf $(BASELINES)
	$(UV) pip install --quiet --python .tools/lambda --target $(BASELINES)/fastmcp \
	  --requirement benchmarks/baselines/requirements.txt
	$(LAMBDA_PYTHON) -m compileall -q -j 0 --invalidation-mode unchecked-hash $(BASELINES)/fastmcp
	$(UV) pip install --quiet --python .tools/lambda --target $(BASELINES)/without-bytecode \
	  --requirement layers/shared/requirements.txt
	touch $@
