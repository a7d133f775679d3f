package cli

import (
	"fmt"

	"odysync/job"
	"odysync/sink"
	"odysync/sink/destination"
)

// publishJob checks the settings of a publish. It writes nothing.
func (in *invocation) publishJob() (*job.Publish, error) {
	sinks, err := in.sinks()
	if err != nil {
		return nil, err
	}
	options, err := in.publishOptions()
	if err != nil {
		return nil, err
	}
	return &job.Publish{Sinks: sinks, Options: options}, nil
}

func (in *invocation) publishOptions() (sink.Options, error) {
	s := in.settings
	options := sink.Options{
		TakeOver: s.TakeOver, Drop: s.Drop, Hash: s.Hash, AllowUnredacted: s.AllowUnredacted, AllowMedia: s.AllowMedia,
		IncludeDeleted: s.IncludeDeleted, TimeZone: s.TimeZone, Reader: s.Reader, Log: in.log,
	}
	if len(s.Hash) > 0 {
		key, err := s.HashKey.Value()
		if err != nil {
			return options, fmt.Errorf("--hash needs a key: %w", err)
		}
		options.HashKey = []byte(key)
	}
	return options, options.CheckRules()
}

func (in *invocation) sinks() ([]sink.Sink, error) {
	s := in.settings
	destinations, err := destination.ParseAll(s.To)
	if err != nil {
		return nil, err
	}
	var sinks []sink.Sink
	for _, d := range destinations {
		sinks = append(sinks, d.Open(destination.Options{Schema: s.Schema, Compress: s.Compress, Changes: s.Changes, Keep: s.Keep}))
	}
	return sinks, nil
}
