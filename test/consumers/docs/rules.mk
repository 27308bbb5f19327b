# Runs the commands that the README and docs/ show. docs/contributing/testing.md describes it.

.PHONY: test-docs lint-docs

test-docs: $(BUILD)/examples/picture $(ORDERS_EXAMPLE) $(BUILD)/manual/options.md
test-docs: stage $(if $(HAS_JAVA),$(JNI_EXAMPLE)) ## run the commands in the manual
	cd test/consumers/docs && TRACE_BUILD=$(abspath $(BUILD)) python3 -B -m unittest $(if $(FILTER),-k '$(FILTER)')

lint: lint-docs

lint-docs:
	cd test/consumers/docs && mypy --strict --cache-dir $(abspath $(BUILD))/mypy-docs *.py
	flake8 --max-line-length 100 test/consumers/docs
