package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func (t target) producer(codecName string, options ...kgo.Opt) *kgo.Client {
	codec, known := codecs[codecName]
	if !known {
		log.Fatalf("unknown codec %s", codecName)
	}
	return t.connect(append(options,
		kgo.DefaultProduceTopic(t.topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codec))...)
}

func exitOnFailedWrite(_ *kgo.Record, err error) { exitOn(err) }

func (t target) produce(codec string) {
	ctx := context.Background()
	client := t.producer(codec)
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		client.Produce(ctx, kgo.StringRecord(lines.Text()), exitOnFailedWrite)
	}
	exitOn(lines.Err())
	exitOn(client.Flush(ctx))
}

func (t target) stream(partitions int, pause time.Duration, suffix string, options ...kgo.Opt) {
	ctx := context.Background()
	inputOpen, inputClosed := context.WithCancel(ctx)
	go func() {
		defer inputClosed()
		_, err := io.Copy(io.Discard, os.Stdin)
		exitOn(err)
	}()

	// By default franz-go logs a sequence error and carries on, which would hide a broker's bug.
	client := t.producer("none", append(options, kgo.StopProducerOnDataLossDetected())...)
	start := time.Now()
	for next := 0; inputOpen.Err() == nil; next++ {
		value := []byte(strconv.Itoa(next) + suffix)
		record := &kgo.Record{Partition: int32(next % partitions), Value: value}
		client.Produce(ctx, record, func(acked *kgo.Record, err error) {
			exitOn(err)
			fmt.Println(next, acked.Partition, acked.Offset, time.Since(start).Microseconds())
		})
		time.Sleep(pause)
	}
	exitOn(client.Flush(ctx))
}

func (t target) load(partitions, records, recordBytes, batchBytes int) {
	ctx := context.Background()
	client := t.producer("none",
		kgo.ProducerBatchMaxBytes(int32(batchBytes)), kgo.MaxBufferedRecords(32768))
	// Every value is made first, so that the clock times the cluster and not the allocator.
	values := make([]byte, records*recordBytes)
	for n := range records {
		binary.BigEndian.PutUint64(values[n*recordBytes:], uint64(n))
	}
	_, _, err := client.ProducerID(ctx)
	exitOn(err)

	start := time.Now()
	for n := range records {
		value := values[n*recordBytes : (n+1)*recordBytes]
		client.Produce(ctx, &kgo.Record{Partition: int32(n % partitions), Value: value}, exitOnFailedWrite)
	}
	exitOn(client.Flush(ctx))
	fmt.Println(time.Since(start).Seconds())
}
