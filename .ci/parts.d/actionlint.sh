# The checker of the GitHub Actions workflow.
once "$parts/actionlint" micromamba create -q -y -p "$parts/actionlint" --override-channels -c conda-forge actionlint=1.7.12
launcher actionlint "$parts/actionlint/bin/actionlint"
