package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/safejson"
)

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // the root defines it for every command
	return wanted
}

// printJSON writes v as one line.
func printJSON(cmd *cobra.Command, v any) error { return safejson.Encode(cmd.OutOrStdout(), v) }

// plain makes any text safe to show on one line of a terminal: what is not printable is spelled out.
func plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// plainLines is plain for text whose line ends are Sentinel's own.
func plainLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plain(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

// readInput returns a file's content, or standard input's for "-". It stops reading past limit bytes.
func readInput(cmd *cobra.Command, name string, limit int) (string, error) {
	in := cmd.InOrStdin()
	if name == "-" {
		name = "standard input"
	} else {
		f, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer f.Close()
		in = f
	}
	var b strings.Builder
	if _, err := io.Copy(&b, io.LimitReader(in, int64(limit)+1)); err != nil {
		return "", err
	}
	if b.Len() > limit {
		return "", fmt.Errorf("%s is over the limit of %d MiB", name, limit>>20)
	}
	return b.String(), nil
}

// untilInterrupted returns the context of a command that runs until it is told to stop.
func untilInterrupted(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}
