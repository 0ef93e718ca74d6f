# Lighthouse, for the benchmark of a page.
once "$parts/lighthouse" "$parts/bin/npm" install --prefix "$parts/lighthouse" --loglevel=error \
  --ignore-scripts --no-audit --no-fund --save-exact lighthouse@13.9.1
launcher lighthouse "$parts/lighthouse/node_modules/.bin/lighthouse"
