package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kgo"
)

func (t target) consumer(partitions int, options ...kgo.Opt) *kgo.Client {
	offsets := map[int32]kgo.Offset{}
	for partition := range int32(partitions) {
		offsets[partition] = kgo.NewOffset().AtStart()
	}
	assigned := kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{t.topic: offsets})
	return t.connect(append(options, assigned)...)
}

func poll(client *kgo.Client, visit func(*kgo.Record)) {
	fetches := client.PollFetches(context.Background())
	exitOn(fetches.Err())
	fetches.EachRecord(visit)
}

func (t target) follow(partitions int, options ...kgo.Opt) {
	client := t.consumer(partitions, options...)
	for {
		poll(client, func(record *kgo.Record) {
			fmt.Println(record.Partition, record.Offset, string(record.Value))
		})
	}
}

func (t target) readBack(partitions, records int) {
	client := t.consumer(partitions)
	seen := 0
	for seen < records {
		poll(client, func(record *kgo.Record) {
			want := uint64(record.Offset)*uint64(partitions) + uint64(record.Partition)
			if got := binary.BigEndian.Uint64(record.Value); got != want {
				log.Fatalf("partition %d has record %d at offset %d, where record %d belongs",
					record.Partition, got, record.Offset, want)
			}
			seen++
		})
	}
	fmt.Println(seen)
}
