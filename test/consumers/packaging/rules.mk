# Installs trace in every way that docs/reference/install.md gives, and uses each copy.

.PHONY: test-packaging test-windows-zip lint-packaging

# tests
packaging_tests = env TRACE_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m unittest discover \
                  -s test/consumers/packaging -p '$(1)' $(if $(FILTER),-k '$(FILTER)')

test-packaging: stage dist $(BUILD)/libtrace3/fetched ## install from the tarball, the .deb and a clone, and use each
	$(MAKE) -s deb
	$(call packaging_tests,test_*.py)

test-windows-zip: windows $(BUILD)/msbuild/fetched ## use the Windows zip under Wine
	test/scenarios/wine/with_wine.sh $(BUILD)/wine $(call packaging_tests,windows_zip.py)

# Debian's xbuild does not evaluate a project as MSBuild does.
$(BUILD)/msbuild/fetched:
	rm -rf $(@D)
	micromamba create --quiet --yes --override-channels --channel conda-forge \
	    --root-prefix $(abspath $(BUILD))/mamba --prefix $(abspath $(@D)) dotnet-sdk=10.0.401
	touch $@

$(BUILD)/libtrace3/fetched:
	$(FETCH) $(@D) $$(dpkg --print-architecture) libtrace3 libtrace3-dev
	touch $@

downloads: $(BUILD)/msbuild/fetched $(BUILD)/libtrace3/fetched

lint: lint-packaging

lint-packaging:
	cd test/consumers/packaging && mypy --strict --cache-dir $(abspath $(BUILD))/mypy-packaging *.py
	flake8 --max-line-length 100 test/consumers/packaging
	xmllint --noout packaging/windows/trace.props
