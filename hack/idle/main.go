// Command idle is the only workload of the test node, and its pod sandbox.
//
//	idle           waits for SIGTERM
//	idle exit N    exits with status N
//	idle get URL   exits with status 0 once URL has answered 200, and 1 on any other answer
package main

import (
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)
	if len(os.Args) > 1 {
		go func() { os.Exit(run(os.Args[1:])) }()
	}
	<-stop
}

func run(args []string) int {
	if len(args) == 2 && args[0] == "exit" {
		if status, err := strconv.Atoi(args[1]); err == nil {
			return status
		}
	}
	if len(args) == 2 && args[0] == "get" {
		return get(args[1])
	}
	fmt.Fprintln(os.Stderr, "usage: idle [exit N | get URL]")
	return 2
}

func get(url string) int {
	resp, err := http.Get(url)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		fmt.Fprintln(os.Stderr, resp.Status)
		return 1
	}
	return 0
}
