package job

import "fmt"

// newFileProblems describes the files that are not saved, if no run has exited 4 for the newest of them yet.
func (x *exportRun) newFileProblems() error {
	for _, stream := range x.summary.Streams {
		if stream.Media != nil && stream.Media.Unreported {
			return fmt.Errorf("%s: %s: the export's media table names each with its record, and later runs try them again", stream.Name, stream.Reason)
		}
	}
	return nil
}
