package vec

import "golang.org/x/sys/cpu"

const basicName, basicLanes = "NEON", 2

var active = widest()

func widest() path {
	if cpu.ARM64.HasASIMD {
		return basic
	}
	return portable
}

// machines holds the machine for each path and each width over 8.
var machines = [...][Lanes/8 + 1]*machine{
	basic: {&machineOne, &machineBasicx8, &machineBasicx16, &machineBasicx24, Lanes / 8: &machineBasic},
}

var linkedMachines = [...]*machine{basic: &machineBasicLinked}

func transposeBlocks(_, _ Matrix, _, _ int) (rows, columns int) { return 0, 0 }
