# Checks the browser code. Nothing is built: the server embeds these files as they are.

.PHONY: lint format vendor

lint: node_modules
	cmp node_modules/preact/dist/preact.mjs assets/vendor/preact.js
	cmp node_modules/preact/LICENSE assets/vendor/preact-license.txt
	node_modules/.bin/tsc
	node_modules/.bin/biome ci --error-on-warnings

format: node_modules
	node_modules/.bin/biome check --write

# Copies the release of Preact that package-lock.json pins.
vendor: node_modules
	cp node_modules/preact/dist/preact.mjs assets/vendor/preact.js
	cp node_modules/preact/LICENSE assets/vendor/preact-license.txt

node_modules: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@
