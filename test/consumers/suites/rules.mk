# Runs other programs' own tests under trace-ctl run. docs/contributing/testing.md describes it.

.PHONY: test-suites

test-suites: stage ## run parts of CPython's and GLib's tests with and without trace-ctl run
	test/consumers/suites/compare.sh $(abspath $(BUILD))/stage $(BUILD)/suites
