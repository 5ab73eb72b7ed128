# Makes the tracker's weights from synthetic depth alone. About 45 minutes on two cores.
export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1

EXAMPLES := ../build/examples
WEIGHTS := ../plugins/sensepipe_plugins/track/weights
STEPS_head := 40000
STEPS_body := 30000

.PHONY: all head body

all: head body

head body: $(EXAMPLES)/1.npz $(EXAMPLES)/2.npz
	python train.py $@ $(EXAMPLES) $(STEPS_$@) $(WEIGHTS)/$@.npz

$(EXAMPLES)/%.npz: furniture.py people.py rooms.py sensors.py synthesise.py
	python synthesise.py $(EXAMPLES) $* 45000
