# Checks the browser code. Nothing is built: the server embeds these files as they are.

.PHONY: lint format

lint: node_modules
	node_modules/.bin/tsc
	node_modules/.bin/biome ci --error-on-warnings

format: node_modules
	node_modules/.bin/biome check --write

node_modules: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@
