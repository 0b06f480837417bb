// The group member of tests/clients/README.md, on franz-go.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"paceline/tests/members/command"
)

func main() { command.Run(read, write) }

func connect(arguments command.Arguments, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(arguments.Bootstrap...),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
		// Or a broker that is killed just after a connection opens is taken to want SASL.
		kgo.AlwaysRetryEOF(),
		// By default it takes up to five seconds to look for a new leader.
		kgo.MetadataMinAge(100*time.Millisecond))...)
	command.ExitOn(err)
	return client
}

func read(inputOpen context.Context, arguments command.Arguments) {
	client := connect(arguments,
		kgo.ConsumerGroup(arguments.Group),
		kgo.ConsumeTopics(arguments.Topic),
		kgo.AutoCommitInterval(100*time.Millisecond),
		kgo.HeartbeatInterval(200*time.Millisecond),
		// A partition that it gains waits for the fetch in flight, by default for five seconds.
		kgo.FetchMaxWait(500*time.Millisecond))
	defer client.Close()
	for inputOpen.Err() == nil {
		fetches := client.PollFetches(inputOpen)
		if err := fetches.Err(); !errors.Is(err, context.Canceled) {
			command.ExitOn(err)
		}
		fetches.EachRecord(func(record *kgo.Record) {
			command.Report("read", record.Partition, record.Offset, record.Value)
		})
	}
}

func write(inputOpen context.Context, arguments command.Arguments) {
	client := connect(arguments,
		kgo.DefaultProduceTopic(arguments.Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		// By default franz-go logs a sequence error and carries on, which would hide a broker's bug.
		kgo.StopProducerOnDataLossDetected())
	defer client.Close()
	for partition, value := range arguments.PacedRecords(inputOpen) {
		record := &kgo.Record{Partition: partition, Value: value}
		client.Produce(context.Background(), record, func(acked *kgo.Record, err error) {
			command.ExitOn(err)
			command.Report("wrote", acked.Partition, acked.Offset, acked.Value)
		})
	}
	command.ExitOn(client.Flush(context.Background()))
}
