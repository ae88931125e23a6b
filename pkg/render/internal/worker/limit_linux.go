//go:build !race

package worker

import (
	"fmt"
	"os"
	"syscall"
)

// limitInKernel makes the kernel refuse an allocation past the limit, which polling would see too late.
// Where a sandbox forbids these calls, polling still applies.
func limitInKernel(limit int64) {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	statm, _ := os.ReadFile("/proc/self/statm")
	var skip, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &skip, &skip, &skip, &skip, &skip, &dataPages); err != nil {
		return
	}
	// What is mapped at the start is mostly reserved and never touched.
	most := dataPages*uint64(os.Getpagesize()) + uint64(limit)
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: most, Max: most})
}
