# The link checker that the audit is timed beside.
once "$parts/lychee" micromamba create -q -y -p "$parts/lychee" --override-channels -c conda-forge lychee=0.23.0
launcher lychee "$parts/lychee/bin/lychee"
