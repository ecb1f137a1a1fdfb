.PHONY: generate
generate:
	tools/run buf generate
