# The optimizer that the benchmark of a takeover runs beside ours.
once "$parts/jampack" "$parts/bin/npm" install --prefix "$parts/jampack" --loglevel=error \
  --ignore-scripts --no-audit --no-fund --save-exact @divriots/jampack@0.34.1
launcher jampack "$parts/jampack/node_modules/.bin/jampack"
