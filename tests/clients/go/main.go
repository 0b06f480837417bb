// The commands of tests/clients/README.md, on franz-go.
package main

import (
	"flag"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var eager = flag.Bool("eager", false, "retry and refresh metadata after 50 ms, and retry any EOF")

type target struct {
	bootstrap []string
	topic     string
}

func main() {
	flag.Parse()
	if flag.NArg() < 3 {
		log.Fatal("usage: [-eager] COMMAND BOOTSTRAP TOPIC [ARGUMENT...]")
	}
	t := target{bootstrap: strings.Split(flag.Arg(1), ","), topic: flag.Arg(2)}
	switch flag.Arg(0) {
	case "produce":
		t.produce(flag.Arg(3))
	case "stream":
		t.stream(number(3), time.Millisecond, "")
	case "trickle":
		pause := time.Duration(number(4)) * time.Millisecond
		t.stream(number(3), pause, flag.Arg(5), kgo.ProducerBatchMaxBytes(16384))
	case "follow":
		t.follow(number(3))
	case "follow-committed":
		t.follow(number(3), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	case "transact":
		t.transact(flag.Arg(3), flag.Arg(4))
	case "round-trip":
		t.roundTrips(flag.Args()[3:])
	case "describe":
		t.describe()
	case "load":
		t.load(number(3), number(4), number(5), number(6))
	case "read-back":
		t.readBack(number(3), number(4))
	default:
		log.Fatalf("unknown command %s", flag.Arg(0))
	}
}

func (t target) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(t.withCommon(options)...)
	exitOn(err)
	return client
}

func (t target) withCommon(options []kgo.Opt) []kgo.Opt {
	options = append(options,
		kgo.SeedBrokers(t.bootstrap...),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)))
	if *eager {
		const pause = 50 * time.Millisecond
		options = append(options,
			// Or a broker that is killed just after a connection opens is taken to want SASL.
			kgo.AlwaysRetryEOF(),
			kgo.MetadataMinAge(pause),
			kgo.RetryBackoffFn(func(int) time.Duration { return pause }))
	}
	return options
}

func number(position int) int {
	value, err := strconv.Atoi(flag.Arg(position))
	exitOn(err)
	return value
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
