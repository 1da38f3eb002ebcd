package stepgraph

import (
	"errors"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of ONNX's messages that lead to a tensor's data. Their generated types are GoMLX's, which the runtime
// does not link.
const (
	modelGraph       protowire.Number = 7
	graphInitializer protowire.Number = 5
	tensorRawData    protowire.Number = 9
	tensorExternal   protowire.Number = 13
	tensorLocation   protowire.Number = 14
	entryKey         protowire.Number = 1
)

var errWeights = errors.New("the loop graph is damaged, or its weights are not within the step graph")

// withWeights returns the loop graph with its external data inside, since ONNX Runtime cannot read that from an fs.FS.
func withWeights(loop, step []byte) ([]byte, error) {
	budget := len(step) // or a small file could ask for the same bytes again and again
	return rewrite(loop, modelGraph, func(graph []byte) ([]byte, error) {
		return rewrite(graph, graphInitializer, func(tensor []byte) (whole []byte, err error) {
			place := map[string]int{}
			err = eachField(tensor, func(number protowire.Number, field, content []byte) error {
				if number == tensorExternal {
					return readEntry(content, place)
				} else if number != tensorLocation {
					whole = append(whole, field...)
				}
				return nil
			})
			offset, length := place["offset"], place["length"]
			if err != nil || length == 0 {
				return whole, err
			}
			if budget -= length; offset < 0 || length < 0 || budget < 0 || offset > len(step)-length {
				return nil, errWeights
			}
			return appendField(whole, tensorRawData, step[offset:][:length]), nil
		})
	})
}

// readEntry notes a key's number, which is 0 for the file's name.
func readEntry(entry []byte, into map[string]int) error {
	var key, value string
	err := eachField(entry, func(number protowire.Number, _, content []byte) error {
		if number == entryKey {
			key = string(content)
		} else {
			value = string(content)
		}
		return nil
	})
	into[key], _ = strconv.Atoi(value)
	return err
}

// rewrite changes the messages in one field of a message.
func rewrite(message []byte, wanted protowire.Number, change func([]byte) ([]byte, error)) (changed []byte, err error) {
	err = eachField(message, func(number protowire.Number, field, content []byte) (err error) {
		if number != wanted {
			changed = append(changed, field...)
		} else if content, err = change(content); err == nil {
			changed = appendField(changed, number, content)
		}
		return err
	})
	return changed, err
}

func appendField(message []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
}

// eachField visits a message's fields as they are written, with the content of those that have a length.
func eachField(message []byte, visit func(number protowire.Number, field, content []byte) error) error {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return errWeights
		}
		var content []byte
		if _, _, tag := protowire.ConsumeTag(message); wireType == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(message[tag:size])
		}
		if err := visit(number, message[:size], content); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}
