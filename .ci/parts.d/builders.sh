# The site builders whose output the audit is tested on. Astro's <Image> needs sharp.
once "$parts/builders" "$parts/bin/npm" install --prefix "$parts/builders" --loglevel=error \
  --ignore-scripts --no-audit --no-fund --save-exact astro@7.5.8 vite@8.4.6 sharp@0.35.6
for program in astro vite; do
  launcher "$program" "$parts/builders/node_modules/.bin/$program"
done
# Vite compiles JSX by itself, so a React project needs only these.
once "$parts/react" "$parts/bin/npm" install --prefix "$parts/react" --loglevel=error \
  --ignore-scripts --no-audit --no-fund --save-exact react@19.3.1 react-dom@19.3.1
