package main

import (
	"context"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Reads from the start until it has seen -records stamped records, each intact and in its place.
func prepareReading() func() figures {
	client := connect()
	exitOn(client.Ping(context.Background()))
	starts := map[int32]kgo.Offset{}
	for partition := range int32(*partitions) {
		starts[partition] = kgo.NewOffset().At(0)
	}
	return func() figures {
		client.AddConsumePartitions(map[string]map[int32]kgo.Offset{*topic: starts})
		next := make([]int64, *partitions)
		for seen := 0; seen < *records; {
			fetches := client.PollFetches(context.Background())
			exitOn(fetches.Err())
			fetches.EachRecord(func(record *kgo.Record) {
				offset := next[record.Partition]
				next[record.Partition]++
				if record.Offset != offset || !isIntact(record.Value) ||
					(stampOf(record.Value) != offset && stampOf(record.Value) != noOffset) {
					log.Fatalf("partition %d has a wrong record at offset %d", record.Partition, offset)
				}
				if stampOf(record.Value) != noOffset {
					seen++
				}
			})
		}
		return figures{}
	}
}
