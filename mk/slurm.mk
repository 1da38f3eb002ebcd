.PHONY: slurm-check

# Not a part of CI: it needs root, and Debian's slurm-wlm and munge.
slurm-check: setup
	mk/slurm-check.sh $(RESEED)
