// A load generator on franz-go, which treats every broker alike.
//
// It prepares, prints "ready", waits for a line, does the work, and prints its figures as JSON. So
// whoever runs it can read the brokers' clocks around the work alone.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	brokers    = flag.String("brokers", "", "bootstrap addresses, with commas between")
	topic      = flag.String("topic", "", "the topic")
	partitions = flag.Int("partitions", 1, "how many partitions it has")
	records    = flag.Int("records", 0, "how many records to write, or to expect")
	batchBytes = flag.Int("batch", 1_000_000, "the largest batch, in bytes")
	codec      = flag.String("codec", "none", "none, lz4 or zstd")
	linger     = flag.Duration("linger", 0, "how long a batch waits to fill")
	rate       = flag.Int("rate", 0, "records a second, or 0 for as many as the cluster takes")
	inFlight   = flag.Int("buffer", 32768, "the most records that may await acknowledgement")
	settings   = flag.String("settings", "", "NAME=VALUE pairs for a new topic, with commas between")
	victim     = flag.Int("victim", 0, "the broker that is to lose its leaderships")
)

type figures map[string]float64

// Each prepares, and returns the work to be timed.
var modes = map[string]func() func() figures{
	"create":  prepareCreation,
	"write":   prepareWriting,
	"read":    prepareReading,
	"outlive": prepareOutliving,
}

func main() {
	flag.Parse()
	prepare, known := modes[flag.Arg(0)]
	if !known {
		log.Fatal("usage: load [FLAG...] create|write|read|outlive")
	}
	// The brokers share the cores, so the collector should not take them.
	debug.SetGCPercent(400)
	work := prepare()
	fmt.Println("ready")
	_, err := bufio.NewReader(os.Stdin).ReadString('\n')
	exitOn(err)

	start := time.Now()
	result := work()
	result["seconds"] = time.Since(start).Seconds()
	exitOn(json.NewEncoder(os.Stdout).Encode(result))
}

func connect(options ...kgo.Opt) *kgo.Client {
	// By default a client that meets a new topic waits for seconds, and that would be timed.
	const pause = 50 * time.Millisecond
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(strings.Split(*brokers, ",")...),
		kgo.MetadataMinAge(pause),
		kgo.RetryBackoffFn(func(int) time.Duration { return pause }),
		kgo.UnknownTopicRetries(-1),
		kgo.DisableClientMetrics())...)
	exitOn(err)
	return client
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
