# Makes the tracker's weights from synthetic depth alone. About 50 minutes on two cores.
export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1

EXAMPLES := ../build/examples
WEIGHTS := ../plugins/sensepipe_plugins/track/weights
RECIPE := exercises.py furniture.py people.py rooms.py sensors.py synthesise.py
SHOTS_head := 45000
SHOTS_body := 40000
SHOTS_reach := 20000
STEPS_head := 40000
STEPS_body := 20000

.PHONY: all head body
.SECONDARY:

all: head body

body: $(EXAMPLES)/reach-3.npz
head body: %: $(EXAMPLES)/%-1.npz $(EXAMPLES)/%-2.npz
	python train.py $@ $(STEPS_$@) $(WEIGHTS)/$@.npz $^

$(EXAMPLES)/%.npz: $(RECIPE)
	python synthesise.py $(subst -, ,$*) $(SHOTS_$(firstword $(subst -, ,$*))) $@
