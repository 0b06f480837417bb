// Package command holds what the Go members share: their arguments, output and two goroutines.
package command

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

type Arguments struct {
	Bootstrap  []string
	Topic      string
	Group      string
	Partitions int
}

// Run gives read and write a context that ends when the input closes, and waits for both.
func Run(read, write func(context.Context, Arguments)) {
	if len(os.Args) != 5 {
		log.Fatal("usage: BOOTSTRAP TOPIC GROUP PARTITIONS")
	}
	partitions, err := strconv.Atoi(os.Args[4])
	ExitOn(err)
	arguments := Arguments{strings.Split(os.Args[1], ","), os.Args[2], os.Args[3], partitions}

	inputOpen, inputClosed := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { read(inputOpen, arguments) })
	if partitions > 0 {
		running.Go(func() { write(inputOpen, arguments) })
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	ExitOn(err)
	inputClosed()
	running.Wait()
}

// PacedRecords yields the partition and value of each record to write.
func (a Arguments) PacedRecords(inputOpen context.Context) iter.Seq2[int32, []byte] {
	return func(yield func(int32, []byte) bool) {
		for n := 0; inputOpen.Err() == nil && yield(int32(n%a.Partitions), []byte(strconv.Itoa(n))); n++ {
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func Report(event string, partition int32, offset int64, value []byte) {
	fmt.Println(event, partition, offset, string(value))
}

func ExitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
