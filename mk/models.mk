# Trains the shipped models again. Their runs stay in build/runs.
TRAIN_abcds := abcds --steps 3000
TRAIN_cubes := cubes
TRAIN_house := house --steps 5000

.PHONY: models
models: $(addprefix model-,abcds cubes house)

model-%: setup
	$(RESEED) train $(TRAIN_$*) --out build/runs/$*
	$(RESEED) export build/runs/$* --out models/pretrained/$*
