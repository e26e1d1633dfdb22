package vec

import "golang.org/x/sys/cpu"

const basicName, basicLanes = "AVX2", 4

var active = widest()

func widest() path {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1:
		return portable
	case !x.HasAVX512F || !x.HasAVX512DQ:
		return basic
	}
	return avx512
}

var machineAVX512x8, machineAVX512x16, machineAVX512x24, machineAVX512, machineAVX512x96, machineAVX512Linked machine

// machines holds the machine for each path and each width over 8.
var machines = [...][Double/8 + 1]*machine{
	basic:  {&machineOne, &machineBasicx8, &machineBasicx16, &machineBasicx24, Lanes / 8: &machineBasic},
	avx512: {&machineOne, &machineAVX512x8, &machineAVX512x16, &machineAVX512x24, Lanes / 8: &machineAVX512, Double / 8: &machineAVX512x96},
}

var linkedMachines = [...]*machine{basic: &machineBasicLinked, avx512: &machineAVX512Linked}

// transposeBlocks transposes the whole blocks of 4×4, and returns their extent.
func transposeBlocks(dst, src Matrix, rows, columns int) (int, int) {
	rows, columns = rows&^3, columns&^3
	if active == portable || rows == 0 || columns == 0 {
		return 0, 0
	}
	_, _ = dst.at(columns-1, rows-1), src.at(rows-1, columns-1)
	transposeAVX2(&dst.Data[0], &src.Data[0], dst.Stride, src.Stride, rows, columns)
	return rows, columns
}

//go:noescape
func transposeAVX2(dst, src *float64, dstStride, srcStride, rows, columns int)
