package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"odysync/config"
	"odysync/internal/suggest"
)

const introduction = `odysync copies a business's contacts, messages and calls out of Ody, the business-phone
service, into files or a database, and keeps that copy up to date. It also sends lists:
texts through Ody, and identity checks through Toden, a service that checks people's ID numbers.

It keeps what it has fetched and sent in one file, the state (odysync.db), so a run that
was stopped carries on where it left off.

Every flag is also a variable, such as ODYSYNC_MAX_DURATION, and a key in the --config file.
Exit codes: 0 done, 1 failed, 2 wrong settings or input, 3 the API refused,
4 done but look at the notice, 75 stopped early (run again to resume).`

const helpWidth = 110

// groupAnnotation holds the title under which a flag is listed.
const groupAnnotation = "group"

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "odysync",
		Long:          introduction,
		Example:       "  odysync export --demo\n  ODY_API_KEY=ody_live_… odysync export --to csv:sheets",
		Version:       release(),
		Args:          unknownCommand,
		RunE:          func(root *cobra.Command, _ []string) error { return root.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// These let a common flag come before the command's name. The command's own copy gets the value.
	commonFlags.addTo(root.PersistentFlags(), &config.Config{}, false)
	root.SetHelpCommandGroupID(otherCommands)
	root.SetCompletionCommandGroupID(otherCommands)
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(explainFlagError)
	return root
}

// Commands are listed in the order of sections.
func init() { cobra.EnableCommandSorting = false }

func printUsage(command *cobra.Command) error {
	var text strings.Builder
	usage := command.UseLine()
	if command.HasSubCommands() {
		usage = command.CommandPath() + " COMMAND [flags]"
	}
	fmt.Fprintf(&text, "Usage:\n  %s\n", usage)
	if command.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", command.Example)
	}
	if command.HasSubCommands() {
		listCommands(&text, command)
	} else {
		listFlags(&text, command.Flags())
	}
	_, err := io.WriteString(command.OutOrStderr(), text.String())
	return err
}

func listCommands(text *strings.Builder, parent *cobra.Command) {
	title := ""
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		if group := cmp.Or(command.GroupID, "Commands"); group != title {
			title = group
			fmt.Fprintf(text, "\n%s:\n", title)
		}
		fmt.Fprintf(text, "  %-12s%s\n", command.Name(), command.Short)
	}
	fmt.Fprintf(text, "\nFor a command's flags: %s COMMAND --help\n", parent.CommandPath())
}

func listFlags(text *strings.Builder, flags *pflag.FlagSet) {
	var titles []string
	groups := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		title := commonFlags.title // for cobra's own flags
		if annotation := flag.Annotations[groupAnnotation]; annotation != nil {
			title = annotation[0]
		}
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
			groups[title] = &pflag.FlagSet{}
		}
		groups[title].AddFlag(flag)
	})
	for _, title := range titles {
		fmt.Fprintf(text, "\n%s:\n%s", title, groups[title].FlagUsagesWrapped(helpWidth))
	}
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("unknown command %q: %s", args[0], suggest.Remedy(args[0], names))
}

// explainFlagError adds to an unknown flag the commands that have it, or else the nearest flag.
func explainFlagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if args := command.Flags().Args(); !command.HasParent() && len(args) > 0 {
		return unknownCommand(command, args) // no flag of a mistyped command is known
	}
	typed := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" { // as in -state
		typed, _, _ = strings.Cut(letters, "=")
	}
	if command.Flags().Lookup(typed) == nil {
		var owners []string
		for _, other := range command.Root().Commands() {
			if flag := other.Flags().Lookup(typed); flag != nil && !flag.Hidden {
				owners = append(owners, other.Name())
			}
		}
		if len(owners) > 0 {
			return fmt.Errorf("%w: it belongs to %s", err, strings.Join(owners, ", "))
		}
	}
	if nearest := suggest.Nearest(typed, flagNames(command.Flags())); nearest != "" {
		return fmt.Errorf("%w: did you mean --%s?", err, nearest)
	}
	return err
}

func flagNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}
