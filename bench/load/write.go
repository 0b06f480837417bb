package main

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(),
	"lz4":  kgo.Lz4Compression(),
	"zstd": kgo.ZstdCompression(),
}

// It is idempotent and asks for acks=all, as franz-go does by default.
func connectProducer() *kgo.Client {
	compression, known := codecs[*codec]
	if !known {
		log.Fatalf("unknown codec %s", *codec)
	}
	return connect(
		kgo.DefaultProduceTopic(*topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(compression),
		kgo.ProducerBatchMaxBytes(int32(*batchBytes)),
		kgo.ProducerLinger(*linger),
		kgo.MaxBufferedRecords(max(*inFlight, *partitions)),
		kgo.StopProducerOnDataLossDetected())
}

// Writes once to each partition, and returns where each then ends.
func touchPartitions(client *kgo.Client) []int64 {
	probes := make([]*kgo.Record, *partitions)
	for partition := range probes {
		value := fillValue(make([]byte, valueBytes), noOffset)
		probes[partition] = &kgo.Record{Partition: int32(partition), Value: value}
	}
	exitOn(client.ProduceSync(context.Background(), probes...).FirstErr())
	ends := make([]int64, *partitions)
	for partition, probe := range probes {
		ends[partition] = probe.Offset + 1
	}
	return ends
}

func prepareWriting() func() figures {
	client := connectProducer()
	ends := touchPartitions(client)
	// Everything is made first, so that the clock times the cluster and not the allocator.
	values, all := make([]byte, *records*valueBytes), make([]kgo.Record, *records)
	for n := range all {
		partition := n % *partitions
		value := values[n*valueBytes : (n+1)*valueBytes]
		all[n] = kgo.Record{Partition: int32(partition), Value: fillValue(value, ends[partition])}
		ends[partition]++
	}
	if *inFlight == 1 {
		return func() figures { return writeOneAtATime(client, all) }
	}
	if *rate > 0 {
		return func() figures { return writeSteadily(client, all) }
	}
	return func() figures {
		for n := range all {
			client.Produce(context.Background(), &all[n], checkPlace)
		}
		exitOn(client.Flush(context.Background()))
		return figures{}
	}
}

func checkPlace(record *kgo.Record, err error) {
	exitOn(err)
	if stamp := stampOf(record.Value); record.Offset != stamp {
		log.Fatalf("partition %d put record %d at offset %d", record.Partition, stamp, record.Offset)
	}
}

func writeOneAtATime(client *kgo.Client, all []kgo.Record) figures {
	waits := make([]time.Duration, len(all))
	for n := range all {
		start := time.Now()
		err := client.ProduceSync(context.Background(), &all[n]).FirstErr()
		waits[n] = time.Since(start)
		checkPlace(&all[n], err)
	}
	return percentiles(waits)
}

// A wait counts from when the record was due, so a stall is charged to all that it held up.
func writeSteadily(client *kgo.Client, all []kgo.Record) figures {
	waits := make([]time.Duration, len(all))
	start := time.Now()
	for n := range all {
		due := start.Add(time.Duration(n) * time.Second / time.Duration(*rate))
		time.Sleep(time.Until(due))
		client.Produce(context.Background(), &all[n], func(record *kgo.Record, err error) {
			waits[n] = time.Since(due)
			checkPlace(record, err)
		})
	}
	exitOn(client.Flush(context.Background()))
	return percentiles(waits)
}

func percentiles(waits []time.Duration) figures {
	slices.Sort(waits)
	return figures{"p50": waits[len(waits)/2].Seconds(), "p99": waits[len(waits)*99/100].Seconds()}
}
