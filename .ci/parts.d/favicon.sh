# RealFaviconGenerator's checker, which judges a page's icons.
once "$parts/favicon" "$parts/bin/npm" install --prefix "$parts/favicon" --loglevel=error \
  --ignore-scripts --no-audit --no-fund --save-exact @realfavicongenerator/check-favicon@0.6.1
