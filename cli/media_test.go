package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odysync/api/sandbox"
	"odysync/record"
)

const stateFiles = "odysync.db.media"

func workspaceWithFiles(shape sandbox.Shape, links sandbox.LinkStyle) sandbox.Options {
	return sandbox.Options{
		Seed: 1, Shape: shape, Contacts: 12, Conversations: 6, Calls: 8, ThreadLength: 3, Latency: 20 * time.Millisecond,
		Media: sandbox.MediaOptions{Links: links, Everywhere: true, FileBytes: 4000, Decoys: true},
	}
}

func inWorldWithFiles(t *testing.T, test func(*world)) {
	inWorld(t, workspaceWithFiles(sandbox.Flat, sandbox.SignedLinks), test)
}

// fileIndex reads the published index, and checks that every path leads to the bytes that its row describes.
func (w *world) fileIndex() (index []record.File) {
	w.t.Helper()
	for _, line := range w.lines("export/latest/media.jsonl") {
		file, err := record.ParseFile([]byte(line))
		if err != nil || (file.Path == "") == (file.Problem == "") {
			w.t.Fatalf("want a path or else a problem: %s: %v", line, err)
		}
		if file.Path != "" {
			content, err := os.ReadFile(filepath.Join("export", file.Path))
			if err != nil || fmt.Sprintf("%x", sha256.Sum256(content)) != file.SHA256 || int64(len(content)) != file.Bytes {
				w.t.Fatalf("%s is not what its row says: %v", file.Path, err)
			}
		}
		index = append(index, file)
	}
	return index
}

// isRepeat reports whether a link is in a record's copy of another, which the sandbox's truth does not list.
func isRepeat(file record.File) bool {
	return file.Stream == conversations || strings.HasPrefix(file.Field, "contact.")
}

// wantEveryFile fails unless the export has each file that Ody links to, under its record, and says so.
func (w *world) wantEveryFile() {
	w.t.Helper()
	w.wantCoverage(record.Media, "complete")
	var want, got []string
	for _, file := range w.Files() {
		want = append(want, fmt.Sprintln(file.Stream, file.Record, file.Message, w.SHA256(file.Name)))
	}
	for _, file := range w.fileIndex() {
		if !isRepeat(file) {
			got = append(got, fmt.Sprintln(file.Stream, file.Record, file.Item, file.SHA256))
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		w.t.Fatalf("%d files (-truth +export):\n%s", len(want), diff)
	}
}

func (w *world) fileProblems() (problems []string) {
	w.t.Helper()
	for _, file := range w.fileIndex() {
		if file.Problem != "" {
			problems = append(problems, fmt.Sprintf("%s %s: %s", file.Stream, file.Record, file.Problem))
		}
	}
	return problems
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // a missing folder has none
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// onDownload calls act before each request to the second origin, numbered from 1. The sandbox answers unless act has.
func (w *world) onDownload(act func(n int64, out http.ResponseWriter, r *http.Request) (answered bool)) {
	var n atomic.Int64
	w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/v1/") || !act(n.Add(1), out, r) {
			next.ServeHTTP(out, r)
		}
	})
}

func TestEveryFileIsSavedOnce(t *testing.T) {
	for _, shape := range sandbox.Shapes {
		for _, links := range []sandbox.LinkStyle{sandbox.SignedLinks, sandbox.RedirectLinks} {
			t.Run(fmt.Sprint(shape, " ", links), func(t *testing.T) {
				inWorld(t, workspaceWithFiles(shape, links), func(w *world) {
					w.FailNext(sandbox.Files, sandbox.Unavailable, sandbox.HalfBody, sandbox.Dropped, sandbox.Stall, sandbox.Internal)
					w.run(0, "export")
					w.wantEveryFile()
					for _, request := range w.FileRequests() {
						if request.Name == sandbox.Decoy || request.Authorization != "" {
							t.Errorf("the second origin saw %+v", request)
						}
					}
					shown := w.output + strings.Join(append(w.lines("export/latest/media.jsonl"), w.lines("export/manifest.json")...), "")
					if strings.Contains(shown, sandbox.SignatureMark) {
						t.Errorf("a signature is shown:\n%s", shown)
					}
					if diff := cmp.Diff(namesIn(stateFiles), namesIn("export/media")); diff != "" {
						t.Errorf("(-state +export):\n%s", diff)
					}

					time.Sleep(24 * time.Hour)
					w.run(0, "export")
					w.wantEveryFile()
					w.wantCounts(record.Media, len(w.fileIndex()), 0, 0, 0)
					if downloads := len(w.FileRequests()); downloads > 0 {
						t.Errorf("%d downloads on a quiet night", downloads)
					}
				})
			})
		}
	}
}

func TestALinkThatExpiresIsRenewed(t *testing.T) {
	cases := []struct {
		name    string
		prepare func(*world)
	}{
		{"in a state from before there were files", func(w *world) {
			w.run(0, "export", "--streams", "contacts,conversations,calls,threads")
			time.Sleep(24 * time.Hour)
		}},
		{"while it waits, and again after its renewal", func(w *world) {
			w.onDownload(func(n int64, _ http.ResponseWriter, _ *http.Request) bool {
				if n == 10 || n == 65 {
					w.ExpireLinks()
				}
				return false
			})
		}},
	}
	for _, c := range cases {
		for _, shape := range sandbox.Shapes {
			t.Run(fmt.Sprint(c.name, " ", shape), func(t *testing.T) {
				options := workspaceWithFiles(shape, sandbox.SignedLinks)
				options.PageSize, options.ThreadCap, options.ThreadCapSign = 5, 2, sandbox.PagedThreads
				inWorld(t, options, func(w *world) {
					c.prepare(w)
					w.run(0, "export", "--concurrency", "2")
					w.wantEveryFile()
					if !slices.ContainsFunc(w.FileRequests(), func(r sandbox.FileRequest) bool { return r.Expired }) {
						t.Error("no link had expired")
					}
				})
			})
		}
	}
}

func TestAFileThatCannotBeHad(t *testing.T) {
	cases := []struct {
		name    string
		fault   sandbox.Fault
		problem string
	}{
		{"gone", sandbox.NotFound, "gone (404)"},
		{"refused", sandbox.Forbidden, "refused (403)"},
		{"a failing host", sandbox.Unavailable, "its host failed (503)"},
		{"half a body", sandbox.HalfBody, "the download was cut short"},
		{"silence", sandbox.Stall, "the download was cut short"},
		{"a sign-in page", sandbox.HTMLPage, "a web page came in its place, such as one to sign in"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			inWorldWithFiles(t, func(w *world) {
				name := w.AddFile(".wav", []byte("RIFF\x00\x00\x00\x00WAVEfmt and then the message"))
				call := w.AddCall(sandbox.Call{Number: "+15125550123", Incoming: true, Seconds: 30, Recording: name})
				w.BreakFile(name, c.fault)
				for _, exit := range []int{4, 0} {
					w.run(exit, "export")
					w.wantCoverage(record.Media, "partial: 1 file is not saved")
					if diff := cmp.Diff([]string{"calls " + call + ": " + c.problem}, w.fileProblems()); diff != "" {
						t.Fatal(diff)
					}
					time.Sleep(24 * time.Hour)
				}
				w.MendFile(name)
				w.run(0, "export")
				w.wantEveryFile()
			})
		})
	}
}

func TestAFileOver2GBIsNotRead(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.onDownload(func(n int64, out http.ResponseWriter, _ *http.Request) bool {
			if n == 1 {
				out.Header().Set("Content-Length", fmt.Sprint(int64(3<<30)))
			}
			return n == 1
		})
		w.run(4, "export")
		w.wantCoverage(record.Media, "partial: it is over 2 GB")
	})
}

func TestManyFilesThatAreGoneCostLittle(t *testing.T) {
	options := workspaceWithFiles(sandbox.Flat, sandbox.SignedLinks)
	options.Conversations, options.ThreadLength = 300, 2
	inWorld(t, options, func(w *world) {
		for _, file := range w.Files() {
			w.BreakFile(file.Name, sandbox.NotFound)
		}
		w.run(4, "export")
		time.Sleep(24 * time.Hour)
		w.run(0, "export")
		if got := len(w.FileRequests()); got == 0 || got > 2*200 {
			t.Errorf("%d requests for files that are gone", got)
		}
		w.run(0, "fetch", "--streams", "calls,media")
		w.wantRequests(threads, 0, 0)
	})
}

func TestAStoppedRunLosesNoFile(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.onDownload(func(n int64, _ http.ResponseWriter, _ *http.Request) bool {
			if n%15 == 0 {
				w.signal()
			}
			return false
		})
		stops := 0
		for ; w.try("export", "--concurrency", "3") != 0 && stops < 30; stops++ {
			w.run(0, "publish", "--to", "jsonl:early")
			if got := w.manifest("early").Streams[record.Media]; got.Coverage == "complete" {
				t.Fatalf("media is complete after stop %d", stops)
			}
		}
		w.wantEveryFile()
		if stops < 2 {
			t.Errorf("only %d runs were stopped", stops)
		}
	})
}

func TestARecordingThatComesLate(t *testing.T) {
	options := workspaceWithFiles(sandbox.Nested, sandbox.SignedLinks)
	options.Media.Late = true
	inWorld(t, options, func(w *world) {
		w.run(0, "export")
		w.Add(calls, 3)
		w.run(0, "export")
		before := len(w.fileIndex())
		w.NextDay()
		w.run(0, "export")
		w.wantEveryFile()
		if len(w.fileIndex()) <= before {
			t.Error("no recording came late")
		}
	})
}

func TestASavedFileOutlivesOdysCopy(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.run(0, "export")
		for _, file := range w.Files() {
			w.BreakFile(file.Name, sandbox.NotFound)
		}
		w.run(0, "export", "--full", "--keep", "1")
		w.wantEveryFile()
	})
}

func TestTheFilesOfADeletedRecord(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		photo := w.AddFile(".png", []byte("\x89PNG\r\n\x1a\nonly this contact's"))
		id := w.AddPerson(sandbox.Person{FirstName: "Ann", Numbers: []string{"+15125550123"}, Photo: photo})
		published := filepath.Join("export/media", w.SHA256(photo)+".png")
		w.run(0, "export", "--keep", "2")
		w.Delete(contacts, id)
		for run, wantKept := range []bool{true, false} {
			w.run(0, "export", "--keep", "2")
			w.wantEveryFile()
			if _, err := os.Stat(published); (err == nil) != wantKept {
				t.Fatalf("run %d after the delete: %v", run+1, err)
			}
		}
		if !slices.Contains(namesIn(stateFiles), filepath.Base(published)) {
			t.Error("the state has lost the file")
		}
	})
}

func TestAFileThatTheStateHasLost(t *testing.T) {
	cases := []struct {
		name  string
		spoil func(path string) error
	}{
		{"removed", os.Remove},
		{"damaged", func(path string) error { return os.WriteFile(path, []byte("other bytes"), 0o600) }},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			inWorldWithFiles(t, func(w *world) {
				w.run(0, "fetch")
				if err := c.spoil(filepath.Join(stateFiles, namesIn(stateFiles)[0])); err != nil {
					t.Fatal(err)
				}
				w.run(4, "publish")
				w.wantCoverage(record.Media, "partial: 1 file not copied")
				if len(w.fileProblems()) == 0 {
					t.Error("the index names no problem")
				}
				w.run(0, "export")
				w.wantEveryFile()
			})
		})
	}
}

func TestRulesKeepFilesBack(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.run(0, "export")
		byStream := map[string][]record.File{}
		for _, file := range w.fileIndex() {
			if !isRepeat(file) {
				byStream[file.Stream] = append(byStream[file.Stream], file)
			}
		}
		attachments, _, _ := strings.Cut(byStream[threads][0].Field, ".")
		rules := []string{"--keep", "1", "--drop", "contacts." + byStream[contacts][0].Field, "--drop", "thread_messages." + attachments}

		w.run(0, append([]string{"publish"}, rules...)...)
		w.wantSaid("pass --allow-media")
		w.wantCoverage(record.Media, "partial: --allow-media")
		if left := namesIn("export/media"); len(left) > 0 || len(w.fileProblems()) != len(w.fileIndex()) {
			t.Fatalf("%d files are still published", len(left))
		}

		w.run(0, append([]string{"publish", "--allow-media"}, rules...)...)
		want := map[string]bool{}
		for _, file := range byStream[calls] {
			want[file.Name()] = true
		}
		if diff := cmp.Diff(slices.Sorted(maps.Keys(want)), namesIn("export/media")); diff != "" {
			t.Errorf("want the calls' files alone (-want +got):\n%s", diff)
		}
		index := strings.Join(w.lines("export/latest/media.jsonl"), "\n")
		for _, file := range slices.Concat(byStream[contacts], byStream[threads]) {
			if strings.Contains(index, file.URL) || strings.Contains(index, file.SHA256) {
				t.Fatalf("the index tells of %s", file.URL)
			}
		}
	})
}

func TestAStreamThatIsLeftOutTakesItsFilesAlong(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.run(0, "fetch")
		w.run(0, "publish", "--streams", "contacts,media")
		published := map[string]bool{}
		for _, file := range w.fileIndex() {
			if (file.Stream == contacts) != (file.URL != "") {
				t.Fatalf("the index has %+v", file)
			}
			published[file.Name()] = true
		}
		if delete(published, ""); len(published) == 0 || len(published) != len(namesIn("export/media")) {
			t.Errorf("%d files for %d in the index", len(namesIn("export/media")), len(published))
		}
	})
}

func TestAFieldNamedWithMedia(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.AddField(calls, "scan", `"http://localhost:1/nothing-here"`)
		w.run(0, "export")
		w.wantSaid("--media: ", "calls.scan")
		w.run(4, "export", "--media", "calls.scan")
		if got := len(w.fileProblems()); got != w.Count(calls) {
			t.Errorf("%d of the calls' new links were tried", got)
		}
		w.run(0, "export")
		w.wantEveryFile()
	})
}

func TestFilesAreCounted(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.run(0, "doctor")
		w.wantSaid("links to files: ", "a download works", "which has room for")
		if _, err := os.Stat(stateFiles); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("doctor has made the folder of files: %v", err)
		}
		w.run(0, "export", "--metrics-file", "metrics.prom", "--metrics-name", "ours")
		files := len(namesIn(stateFiles))
		for _, want := range []string{fmt.Sprint(`odysync_media_files{workspace="ours"} `, files), fmt.Sprint(`odysync_media_bytes{workspace="ours"} `, files*4000)} {
			if !slices.Contains(w.lines("metrics.prom"), want) {
				t.Errorf("want %s in %q", want, w.lines("metrics.prom"))
			}
		}
		w.run(0, "status")
		w.wantSaid(fmt.Sprintf("complete (%d files, %d kB)", files, files*4))
	})
}

func TestLinksThatNoNameTellsApart(t *testing.T) {
	cases := []struct {
		name string
		link string // takes a file's number, and that of the reply
	}{
		{"a token that names the file", "http://localhost:1/download?token=file%d-%d"},
		{"a signature in the path", "http://localhost:1/file%d-%d/a.txt"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				var replies atomic.Int64
				w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
					_, token, isFile := strings.Cut(r.URL.RequestURI(), "file")
					file, reply, _ := strings.Cut(strings.TrimSuffix(token, "/a.txt"), "-")
					switch {
					case !isFile:
						n := replies.Add(1)
						_, _ = fmt.Fprintf(out, `{"calls":[{"id":"k","recordingUrls":[%q,%q]}]}`, fmt.Sprintf(c.link, 1, n), fmt.Sprintf(c.link, 2, n))
					case reply == "1":
						out.WriteHeader(http.StatusForbidden)
					default:
						_, _ = fmt.Fprint(out, "recording ", file)
					}
				})
				for range 3 {
					w.run(0, "export", "--streams", "calls,media")
					if index := w.fileIndex(); len(index) != 2 || index[0].SHA256 == index[1].SHA256 || len(w.fileProblems()) > 0 {
						t.Fatalf("want two files: %+v", index)
					}
				}
			})
		})
	}
}

func TestAnOldProblemDoesNotUseUpARun(t *testing.T) {
	inWorldWithFiles(t, func(w *world) {
		w.BreakFile(w.Files()[0].Name, sandbox.Stall)
		w.run(4, "export")
		w.run(0, "export", "--max-duration", "20s")
		w.wantCoverage(record.Media, "partial: cut short")
	})
}

func TestDownloadsKeepEveryConnectionBusy(t *testing.T) {
	const files, concurrency, latency = 400, 8, 50 * time.Millisecond
	options := sandbox.Options{
		Seed: 1, Shape: sandbox.Flat, Contacts: files, Latency: latency,
		Media: sandbox.MediaOptions{Links: sandbox.SignedLinks, Everywhere: true, FileBytes: 100},
	}
	inWorld(t, options, func(w *world) {
		var last atomic.Int64
		began := time.Now()
		w.onDownload(func(int64, http.ResponseWriter, *http.Request) bool {
			last.Store(int64(time.Since(began)))
			return false
		})
		w.run(0, "fetch", "--streams", "contacts,media", "--concurrency", fmt.Sprint(concurrency))
		const floor = files * latency / concurrency
		if took := time.Duration(last.Load()) + latency; took < floor || took > floor+3*latency {
			t.Errorf("the downloads ended after %s, and the floor is %s", took, floor)
		}
	})
}

func TestMediaIsNotCompleteWhenItsRecordsCouldNotBeRead(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 3, Conversations: 3, Key: "ody_live_another"}, func(w *world) {
		w.run(3, "export")
		w.wantSaid("since contacts, conversations and threads are not complete")
	})
}
